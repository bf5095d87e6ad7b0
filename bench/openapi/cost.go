//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/toolwell/toolwell/internal/tool"
	"github.com/toolwell/toolwell/internal/upstream/source/openapi"
)

const rounds = 5

// The steps. Each runs in a process of its own, so that its memory can be told.
const (
	unmarshal  = "json.Unmarshal"
	importOnly = "import"
	withInputs = "import and every input schema"
)

func runStep(step, spec string) error {
	if step == unmarshal {
		data, err := os.ReadFile(spec)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, new(any))
	}
	listing, err := list(tool.Endpoint{File: spec})
	if err != nil {
		return err
	}
	document, inputs := openapi.Load(listing.Document), 0
	if step == withInputs {
		for _, entry := range listing.Tools.Items {
			inputs += len(document.InputSchema(tool.Parse(entry).Name))
		}
		fmt.Printf("%d tools, %d warnings, %.1f MB stored, %.1f MB of input schemas",
			len(listing.Tools.Items), len(listing.Warnings), float64(len(listing.Document))/1e6, float64(inputs)/1e6)
	}
	return nil
}

// measureCost prints the median CPU time and the highest peak of memory of each step.
func measureCost(out io.Writer, spec string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if spec, err = filepath.Abs(spec); err != nil {
		return err
	}
	steps := []string{unmarshal, importOnly, withInputs}
	cpu, peak := map[string][]time.Duration{}, map[string]int64{}
	var summary []byte
	for range rounds {
		for _, step := range steps {
			command := exec.Command(self, "-spec", spec, "-step", step)
			if summary, err = command.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", step, err, summary)
			}
			state := command.ProcessState
			cpu[step] = append(cpu[step], state.UserTime()+state.SystemTime())
			peak[step] = max(peak[step], peakBytes(state))
		}
	}
	median := func(step string) time.Duration { return slices.Sorted(slices.Values(cpu[step]))[rounds/2] }
	fmt.Fprintf(out, "%s: %s\n", filepath.Base(spec), summary)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "step\tCPU\tratio\tpeak memory")
	for _, step := range steps {
		fmt.Fprintf(table, "%s\t%d ms\t%.1f\t%d MB\n", step, median(step).Milliseconds(), float64(median(step))/float64(median(unmarshal)), peak[step]/1e6)
	}
	return table.Flush()
}

func peakBytes(state *os.ProcessState) int64 {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return unit * state.SysUsage().(*syscall.Rusage).Maxrss
}
