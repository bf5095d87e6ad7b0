import { LIVE, useQuery } from "../lib/hooks";
import { Card } from "./layout";
import { Block, Problem } from "./text";

/** The end of an integration's log, or of the daemon's. */
export function Log({ integration }: { integration?: string }) {
  const { data, error } = useQuery("GET /logs", { integration, lines: 200 }, LIVE);
  return (
    <Card title={integration ? "Log" : "The daemon’s log"}>
      <Problem error={error} />
      {data ? <Block label="Log" text={data.trimEnd()} tail /> : <p class="muted">Nothing is logged yet.</p>}
    </Card>
  );
}
