package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Damage is something wrong with a home, which the user has to mend.
type Damage struct{ Cause, Fix string }

func (d *Damage) Error() string { return d.Cause + "; " + d.Fix }

// Unmoved returns the file at path if it is still the original. The error starts with the path.
func Unmoved(path string, original os.FileInfo) (os.FileInfo, error) {
	current, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s was removed while the daemon ran", path)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be reached: %w", path, errors.Unwrap(err))
	case !os.SameFile(current, original):
		return nil, fmt.Errorf("%s was replaced while the daemon ran", path)
	}
	return current, nil
}
