// Package apitypes holds the API's requests and replies, for its server and its clients alike. It imports only tool
// and rawjson, so a client links no database and no sandbox.
package apitypes
