// Package update replaces the running program with the program from a release.
package update

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"runtime"
	"strings"

	"github.com/toolwell/toolwell/internal/guard/egress"
	"github.com/toolwell/toolwell/internal/tool"
)

const maxRedirects = 5

// Release is the archive for this system, as listed in a release folder's checksums.txt.
type Release struct {
	Version  string
	url, sum string
}

// Find looks for this system's archive in the checksums.txt at a folder's URL.
func Find(ctx context.Context, folder string) (Release, error) {
	folder = strings.TrimRight(folder, "/") + "/"
	list, err := download(ctx, folder+"checksums.txt")
	if err != nil {
		return Release{}, err
	}
	system := runtime.GOOS + "_" + runtime.GOARCH
	found := regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *](toolwell_([\w.+-]+)_` + system + `\.(?:tar\.gz|zip))\r?$`).FindStringSubmatch(string(list))
	if found == nil {
		return Release{}, fmt.Errorf("the release lists no archive for %s; check its address, or build from source", system)
	}
	return Release{Version: found[3], url: folder + found[2], sum: found[1]}, nil
}

// download follows redirects, since hosts serve releases through them. It sends no credential.
func download(ctx context.Context, url string) ([]byte, error) {
	client := egress.Client(tool.Operator, nil)
	for range maxRedirects {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil || !tool.IsSecureURL(url) {
			return nil, errors.New("a release must be at an https URL (http only on loopback)")
		}
		response, err := client.Do(request)
		if redirect, ok := errors.AsType[*egress.RedirectError](err); ok {
			url = redirect.To.String()
			continue
		} else if err != nil {
			return nil, fmt.Errorf("the release cannot be reached: %w", err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("%s%s answered %s; check the release's address", request.URL.Host, request.URL.Path, response.Status)
		}
		return io.ReadAll(response.Body)
	}
	return nil, errors.New("the release's address redirects too often")
}

// program downloads the archive, verifies its checksum, and returns the program in it.
func (r Release) program(ctx context.Context) ([]byte, error) {
	archive, err := download(ctx, r.url)
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(archive)) != r.sum {
		return nil, errors.New("the archive does not have the checksum that its release lists; try again")
	}
	if strings.HasSuffix(r.url, ".zip") {
		files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
		if err != nil {
			return nil, err
		}
		return fs.ReadFile(files, "toolwell.exe")
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(archive))
	for files := tar.NewReader(unpacked); err == nil; {
		var header *tar.Header
		if header, err = files.Next(); err == nil && header.Name == "toolwell" {
			return io.ReadAll(files)
		}
	}
	return nil, fmt.Errorf("the archive holds no program: %w", err)
}
