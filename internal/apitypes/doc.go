// Package apitypes holds what the API takes and gives, for its server and its clients alike. It imports only the
// vocabulary, so a client links no database and no sandbox.
package apitypes
