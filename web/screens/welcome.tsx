import { rejection, token } from "../lib/api";
import { Shared, useShared } from "../lib/shared";
import { Form, Input, Submit } from "../parts/controls";
import { Page } from "../parts/layout";
import { Problem } from "../parts/text";

/** The typed token is kept outside the component, which unmounts while the token is tried. */
const typed = new Shared("");

/** The screen for a user without a token, at any address. */
export function Welcome() {
  const enter = () => {
    const given = typed.value.trim();
    if (/^[!-~]+$/.test(given)) token.set(given);
    else rejection.set("A token is one word, of plain letters, digits and signs.");
  };
  return (
    <main class="welcome card">
      <img src="/assets/icon.svg" alt="" width={40} height={40} />
      <Page
        title="Open Toolwell"
        about={
          <>
            <code>toolwell up</code> opens this page with your token. Or paste what <code>toolwell token</code> prints
            or, on a team server, the token that you were given.
          </>
        }
      />
      <Form onSubmit={enter}>
        <Input label="Token" secret required value={useShared(typed)} onValue={(text) => typed.set(text)} />
        <Problem error={useShared(rejection)} />
        <Submit busy={false}>Open</Submit>
      </Form>
    </main>
  );
}
