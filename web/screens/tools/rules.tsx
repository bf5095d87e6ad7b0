import { useState } from "preact/hooks";
import { change } from "../../lib/api";
import { count, number } from "../../lib/format";
import { useAction, useQuery } from "../../lib/hooks";
import { href } from "../../lib/router";
import { Form, Input, Submit } from "../../parts/controls";
import { Card, Empty } from "../../parts/layout";
import { Problem } from "../../parts/text";
import { attempt } from "../../parts/toasts";

export function Rules() {
  const { data: rules, error } = useQuery("GET /policy/rules", {});
  return (
    <>
      <NewRule />
      <Problem error={error} />
      {rules?.length === 0 && <Empty title="No rules">A rule also hides the tools that a later sync brings.</Empty>}
      {rules && rules.length > 0 && (
        <table>
          <thead>
            <tr>
              <th class="grow">Rule</th>
              <th class="number">Matches</th>
              <th class="number wide-only">Exposed anyway</th>
              <th>
                <span class="unseen">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {rules.map(({ ref, matches, exposed }) => (
              <tr key={ref}>
                <td class="grow path">{ref}</td>
                <td class="number">
                  <a href={href("/tools", { rule: ref })}>{count(matches, "tool")}</a>
                </td>
                <td class="number wide-only">{number(exposed)}</td>
                <td>
                  <button
                    type="button"
                    class="small"
                    aria-label={`Remove ${ref}`}
                    onClick={() => attempt(() => change("POST /policy/unblock", { body: { refs: [ref] } }))}
                  >
                    Remove
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </>
  );
}

function NewRule() {
  const [text, setText] = useState("");
  const action = useAction();
  const rule = text.trim();
  const matches = useQuery("GET /tools", rule ? { rule, limit: 5, brief: true } : undefined).data;
  const add = async () => {
    if (!/[*?]/.test(rule)) throw new Error("A rule needs a `*` or a `?`. To hide one tool, use its switch.");
    await change("POST /policy/block", { body: { refs: [rule] } });
    setText("");
  };
  return (
    <Card title="Hide tools by a rule">
      <Form onSubmit={() => action.run(add)}>
        <div class="row top">
          <Input
            label="Rule"
            bare
            required
            placeholder="github_delete_*"
            hint="* is any run of characters, and ? is one. Case counts."
            value={text}
            onValue={setText}
          />
          <Submit busy={action.busy}>Add rule</Submit>
        </div>
        <div class="detected" aria-live="polite">
          {rule && matches && (
            <p>
              <strong>Matches {count(matches.total, "tool")}</strong>{" "}
              <span class="hint">
                {matches.items.map(({ path }) => path).join(", ")}
                {matches.total > matches.items.length && ", …"}
              </span>
            </p>
          )}
        </div>
        <Problem error={action.error} />
      </Form>
    </Card>
  );
}
