import { useState } from "preact/hooks";
import { change } from "../../lib/api";
import type { HeldTool, Integration } from "../../lib/api.gen";
import { count } from "../../lib/format";
import { useQuery } from "../../lib/hooks";
import { Card, Empty } from "../../parts/layout";
import { Badge, Block, Problem } from "../../parts/text";
import { attempt } from "../../parts/toasts";
import { expose } from "./policy";

const PAGE = 20;

export function Review({ integrations }: { integrations: Integration[] }) {
  const waiting = integrations.filter((each) => each.waiting);
  if (waiting.length) return waiting.map((each) => <Queue key={each.name} of={each} />);
  return (
    <Empty title="Nothing waits for review">
      {integrations.some((each) => each.hideNewTools)
        ? "Tools that are new, or have changed, appear here."
        : "Switch review on for an integration, and its new and changed tools wait here."}
    </Empty>
  );
}

function Queue({ of }: { of: Integration }) {
  const { name, waiting } = of;
  // The review is not polled, so that a diff does not change while the user reads it.
  const { data: tools = [], error } = useQuery("GET /integrations/{name}/review", { name }, { version: waiting });
  const [length, setLength] = useState(PAGE);
  // If a definition has changed since it was read, its digest is refused, and `change` reads the new review.
  const approve = (shown: HeldTool[]) => {
    const body = { refs: shown.map(({ path }) => path), digests: shown.map(({ digest }) => digest) };
    return attempt(() => change("POST /integrations/{name}/approve", { name, body }));
  };
  const all = tools.length > 1 && (
    <button type="button" class="small" onClick={() => approve(tools)}>
      Approve {count(tools.length, "tool")}
    </button>
  );
  return (
    <Card title={name} actions={all}>
      <Problem error={error} />
      {tools.slice(0, length).map((tool) => (
        <article key={tool.path} class="stack waiting" aria-label={tool.path}>
          <div class="row between">
            <div class="row">
              <h3 class="path">{tool.path}</h3>
              <Badge tone="warn">{tool.held}</Badge>
            </div>
            <div class="row">
              <button type="button" class="small" onClick={() => attempt(() => expose(tool, false))}>
                Keep hidden
              </button>
              <button type="button" class="small primary" onClick={() => approve([tool])}>
                Approve
              </button>
            </div>
          </div>
          <Difference of={tool} />
        </article>
      ))}
      {tools.length > length && (
        <button type="button" onClick={() => setLength(length + PAGE)}>
          Show more
        </button>
      )}
    </Card>
  );
}

/** Characters that take no room can carry instructions for a model, so a reviewer is shown them. */
const revealed = (text: string) =>
  text.replace(
    /\p{Default_Ignorable_Code_Point}/gu,
    (unseen) => `‹U+${unseen.codePointAt(0)?.toString(16).toUpperCase()}›`,
  );

function Difference({ of }: { of: HeldTool }) {
  const lines = revealed(of.difference).trimEnd().split("\n").slice(2);
  return (
    <Block label={`Difference in ${of.path}`} text={of.difference}>
      {lines.map((line, i) => {
        const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
        return (
          <Line key={i} class="line">
            {line}
          </Line>
        );
      })}
    </Block>
  );
}
