import { change } from "../../lib/api";
import type { Integration, IntegrationChange } from "../../lib/api.gen";
import { number } from "../../lib/format";
import { Badge } from "../../parts/text";

export const typeNames: Record<Integration["type"], string> = {
  stdio: "Local MCP",
  mcp: "Remote MCP",
  openapi: "OpenAPI",
  graphql: "GraphQL",
};

export const configure = ({ name }: Integration, body: IntegrationChange) =>
  change("PATCH /integrations/{name}", { name, body });

export function State({ of }: { of: Integration }) {
  if (!of.enabled) return <Badge>Disabled</Badge>;
  if (of.status === "failed") return <Badge tone="bad">Failed</Badge>;
  if (of.status === "needs_auth") return <Badge tone="warn">Needs sign-in</Badge>;
  if (of.waiting) return <Badge tone="warn">{number(of.waiting)} to review</Badge>;
  return <Badge tone="good">{of.running ? "Running" : "Ready"}</Badge>;
}
