import { number } from "../../lib/format";
import { LIVE, useQuery } from "../../lib/hooks";
import { href, useRoute } from "../../lib/router";
import { useIsAdmin } from "../../lib/team";
import { Page, Tabs } from "../../parts/layout";
import { Badge } from "../../parts/text";
import { Browser } from "./browser";
import { Review } from "./review";
import { Rules } from "./rules";

export function Tools() {
  const isAdmin = useIsAdmin();
  const asked = useRoute().parts[1];
  const tab = isAdmin ? asked : "";
  const integrations = useQuery("GET /integrations", {}, LIVE).data;
  const waiting = integrations?.reduce((sum, each) => sum + each.waiting, 0) ?? 0;
  const review = <>Review {waiting > 0 && <Badge tone="warn">{number(waiting)}</Badge>}</>;
  return (
    <Page title="Tools" about="What your agents can find and call. A hidden tool is gone for them.">
      {isAdmin && (
        <Tabs
          label="Tools"
          tabs={[
            { href: href("/tools"), label: "All tools", current: !tab },
            { href: href("/tools/rules"), label: "Rules", current: tab === "rules" },
            { href: href("/tools/review"), label: review, current: tab === "review" },
          ]}
        />
      )}
      {tab === "rules" && <Rules />}
      {tab === "review" && integrations && <Review integrations={integrations} />}
      {!tab && <Browser integrations={integrations} />}
    </Page>
  );
}
