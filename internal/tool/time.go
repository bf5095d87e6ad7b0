package tool

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a time, a date, or a span such as 90m or 7d, which counts into the future if direction is
// 1 and into the past if it is -1.
func ParseTime(text string, direction int) (time.Time, error) {
	days, inDays := strings.CutSuffix(text, "d")
	if n, err := strconv.ParseUint(days, 10, 16); inDays && err == nil {
		return time.Now().AddDate(0, 0, direction*int(n)), nil
	}
	if span, err := time.ParseDuration(text); err == nil && span >= 0 {
		return time.Now().Add(time.Duration(direction) * span), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, Errorf(Invalid, "%.40q is not a time: write 90m, 24h, 7d, 2026-01-31 or 2026-01-31T09:00:00Z", text)
}

// Duration is written as text, such as "1m30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a duration with units, or a bare number of seconds.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil && strings.Trim(string(text), "0123456789.") == "" {
		parsed, err = time.ParseDuration(string(text) + "s")
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration: write seconds, or a number with a unit such as 90s or 10m", text)
	}
	*d = Duration(parsed)
	return nil
}
