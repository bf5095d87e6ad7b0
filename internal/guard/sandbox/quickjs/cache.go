package quickjs

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
)

// diskCache is a folder of machine code with a list of checksums. Wazero checks only part of what
// it reads back, and damage to the rest would crash the process.
type diskCache string

// openDiskCache returns a cache under parent that is intact or empty.
func openDiskCache(parent string) (_ diskCache, ok bool) {
	if parent == "" {
		return "", false
	}
	dir := filepath.Join(parent, "quickjs")
	cache := diskCache(dir)
	if !cache.intact() && os.RemoveAll(dir) != nil {
		return "", false
	}
	return cache, os.MkdirAll(dir, 0o700) == nil
}

func (c diskCache) codeDir() string      { return filepath.Join(string(c), "code") }
func (c diskCache) checksumFile() string { return filepath.Join(string(c), "checksums") }

func (c diskCache) intact() bool {
	saved, err := os.ReadFile(c.checksumFile())
	if err != nil {
		return false
	}
	found, err := c.checksums()
	return err == nil && bytes.Equal(found, saved)
}

// saveChecksums records the folder's present content as intact. A failure only costs the next process a compilation.
func (c diskCache) saveChecksums() {
	found, err := c.checksums()
	saved, _ := os.ReadFile(c.checksumFile())
	if err == nil && !bytes.Equal(found, saved) {
		_ = os.WriteFile(c.checksumFile(), found, 0o600)
	}
}

func (c diskCache) checksums() (list []byte, err error) {
	code := os.DirFS(c.codeDir())
	err = fs.WalkDir(code, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(code, name)
		list = fmt.Appendf(list, "%08x %s\n", crc32.ChecksumIEEE(data), name)
		return err
	})
	return list, err
}
