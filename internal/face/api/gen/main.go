// Command gen writes the API's OpenAPI description, and the web UI's TypeScript types, from the route table.
//
// Schemas come from the handlers' Go types, and descriptions from their doc comments. A field's enum is, in this order:
//
//   - its tag `enum:"a,b"`, in which "..." stands for the constants of its type;
//   - a block of constants whose comment is "The values of [Type.Field].";
//   - the constants of its type.
//
// A field tagged `readonly:"true"` is set by the server, and is left out of requests.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/toolwell/toolwell/internal/face/api"
)

func main() {
	const root = "../../.." // go generate runs in the folder of package api
	files, err := generate(root, api.Operations())
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(filepath.Join(root, path), content, 0o600); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the files' contents, by their paths from the repository's root.
func generate(root string, operations []api.Operation) (map[string][]byte, error) {
	doc, err := describe(root, operations)
	if err != nil {
		return nil, err
	}
	encoded, err := doc.encode()
	return map[string][]byte{"internal/face/api/openapi.json": encoded, "web/lib/api.gen.ts": doc.typeScript()}, err
}
