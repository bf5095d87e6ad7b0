import type { Stats, UsageStep } from "../../lib/api.gen";
import { bytes, duration, number, percent } from "../../lib/format";
import { LIVE, useQuery } from "../../lib/hooks";
import { setParams, useRoute } from "../../lib/router";
import { Select } from "../../parts/controls";
import { Page } from "../../parts/layout";
import { Problem } from "../../parts/text";
import { Chart } from "./chart";
import { Entries } from "./entries";

export function Activity() {
  const since = useRoute().params.since || "24h";
  const { data: stats, error } = useQuery("GET /stats", { since }, LIVE);
  const span = (
    <Select
      label="Period"
      bare
      options={[
        ["1h", "Last hour"],
        ["24h", "Last 24 hours"],
        ["7d", "Last 7 days"],
        ["30d", "Last 30 days"],
      ]}
      value={since}
      onValue={(since) => setParams({ since, before: "" })}
    />
  );
  return (
    <Page title="Activity" about="Every call, denial and change, as it happens." actions={span}>
      <Problem error={error} />
      {stats && <Charts stats={stats} />}
      <Entries since={since} />
    </Page>
  );
}

function Charts({ stats }: { stats: Stats }) {
  const over = (value: (sum: Stats | UsageStep) => number) => ({
    total: value(stats),
    points: stats.timeline.map((step) => ({ time: step.time, value: value(step) })),
  });
  const tokens = Math.max(0, stats.context?.estimatedTokensSaved ?? 0);
  return (
    <div class="charts">
      <Chart label="Calls" note={`${number(stats.denied)} denied`} format={number} {...over((sum) => sum.calls)} />
      <Chart
        label="Errors"
        note={percent(stats.errors, stats.calls)}
        format={number}
        failures
        {...over((sum) => sum.errors)}
      />
      <Chart
        label="Median latency"
        note={`p95 ${duration(stats.latency.p95)}`}
        format={duration}
        {...over((sum) => sum.latency.p50)}
      />
      <Chart
        label="Context saved"
        note={`about ${number(tokens)} tokens`}
        format={bytes}
        {...over((sum) => sum.context?.savedBytes ?? 0)}
      />
    </div>
  );
}
