import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useQuery } from "../../lib/hooks";
import { indent } from "../../lib/json";
import { href, setParams } from "../../lib/router";
import { Switch } from "../../parts/controls";
import { Icon } from "../../parts/icon";
import { Badge, Block, Notice, Problem } from "../../parts/text";
import { expose } from "./policy";
import { Run } from "./run";

const accessNames = { read: "Reads", write: "Writes", unknown: "Access not declared" };

/** One tool, beside the list. The list has no schemas, so the pane fetches them. */
export function Pane({ path }: { path: string }) {
  const { data: tool, error } = useQuery("GET /catalog/{path}", { path }, { exact: true });
  const pane = useRef<HTMLElement>(null);
  useLayoutEffect(() => pane.current?.focus({ preventScroll: true }), []);
  useEffect(() => pane.current?.scrollIntoView({ block: "nearest" }), []);
  const close = () => {
    const row = document.querySelector<HTMLElement>(".rows [aria-current]");
    setParams({ tool: "" });
    setTimeout(() => row?.focus()); // on a phone the list is hidden until the pane has closed
  };
  return (
    <section
      class="pane card stack"
      aria-label={path}
      ref={pane}
      tabIndex={-1}
      onKeyDown={(event) => event.key === "Escape" && close()}
    >
      <div class="row between top">
        <h2 class="path">{path}</h2>
        <button type="button" class="quiet square" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </div>
      <Problem error={error} />
      {tool && (
        <>
          <div class="row between">
            <div class="row">
              <a href={href(`/integrations/${tool.integration}`)}>{tool.integration}</a>
              <Badge>{accessNames[tool.access]}</Badge>
            </div>
            <div class="row">
              <span class="hint">{tool.enabled ? "Exposed" : "Hidden"}</span>
              <Switch label="Expose this tool" on={tool.enabled} onSwitch={(on) => expose(tool, on)} />
            </div>
          </div>
          {tool.reason && (
            <Notice tone="warn">
              <p>It is hidden, and cannot be run: {tool.reason}.</p>
            </Notice>
          )}
          {tool.description && <p class="lines">{tool.description}</p>}
          <details>
            <summary>Signature and schemas</summary>
            <div class="stack">
              <Block label="Signature" text={tool.signature} />
              <Block label="Input schema" text={indent(tool.inputSchema ?? {})} />
              {tool.outputSchema !== undefined && <Block label="Output schema" text={indent(tool.outputSchema)} />}
            </div>
          </details>
          <Run path={tool.path} schema={tool.inputSchema} />
        </>
      )}
    </section>
  );
}
