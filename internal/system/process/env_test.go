package process

import (
	"slices"
	"testing"
)

func TestMinimalEnv(t *testing.T) {
	kept := []string{"HOME=/h", "PATH=/a=b", "LC_ALL=C", "https_proxy=p", "npm_config_registry=r", "UV_INDEX_URL=u", "XDG_CACHE_HOME=c", "SystemRoot=w"}
	dropped := []string{"GITHUB_TOKEN=s", "NPM_CONFIG__AUTH=s", "UV_INDEX_CORP_PASSWORD=s", "TOOLWELL_HOME=s", "HOMEBREW_TOKEN=s", "=C:=C:", ""}
	if got := MinimalEnv(slices.Concat(dropped, kept)); !slices.Equal(got, kept) {
		t.Errorf("kept %q", got)
	}
}
