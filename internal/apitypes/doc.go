// Package apitypes holds the API's requests and replies, for its server and its clients alike. It imports only tool
// and rawjson, so a client links no database and no sandbox.
//
// The OpenAPI description and the web UI's types are generated from these types, so their comments are for the API's
// users too. The generator, in face/api/gen, explains the tags enum and readonly.
package apitypes
