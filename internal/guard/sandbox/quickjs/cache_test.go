package quickjs

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// smallModule has one empty function. It goes through the cache like QuickJS, but compiles at once.
const smallModule = "\x00asm\x01\x00\x00\x00" + "\x01\x04\x01\x60\x00\x00" + "\x03\x02\x01\x00" + "\x0a\x04\x01\x02\x00\x0b"

func compileSmall(t *testing.T, cacheDir string) (cached bool) {
	t.Helper()
	r, err := NewRuntime(t.Context(), []byte(smallModule), 1<<20, cacheDir)
	must(t, err)
	must(t, r.Close())
	return r.cache != nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fillCache returns a new cache folder and its one file of machine code.
func fillCache(t *testing.T) (dir, file string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "cache")
	compileSmall(t, dir)
	files, _ := filepath.Glob(filepath.Join(dir, "quickjs", "code", "*", "*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %q", files)
	}
	return dir, files[0]
}

func TestCacheIsPrivateAndKept(t *testing.T) {
	dir, _ := fillCache(t)
	info, err := os.Stat(dir)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the cache has mode %v", info.Mode())
	}
	if cache, ok := openDiskCache(dir); !ok || !cache.intact() {
		t.Error("a sound cache was thrown away")
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	dir, file := fillCache(t)
	sound, err := os.ReadFile(file)
	must(t, err)
	for at := 0; at < len(sound); at += 4 {
		damaged := bytes.Clone(sound)
		damaged[at] ^= 0x7f
		must(t, os.WriteFile(file, damaged, 0o600))
		compileSmall(t, dir)
		if now, _ := os.ReadFile(file); !bytes.Equal(now, sound) {
			t.Fatalf("damage at byte %d was left in place", at)
		}
	}
}

func TestUnusableCacheIsLeftOut(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if compileSmall(t, file) || compileSmall(t, "") {
		t.Error("a cache is in use")
	}
}
