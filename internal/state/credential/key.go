// Package credential encrypts what is stored, fills in the variables that an endpoint names, and
// adds its credential to the requests that may have it.
package credential

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/toolwell/toolwell/internal/system/home"
)

const keySize = 32

// Key encrypts with AES-256-GCM. A sealed value is a random nonce, the ciphertext and the tag.
type Key struct {
	aead   cipher.AEAD
	source string
}

// LoadKey returns the key in TOOLWELL_KEY, or else the one in a file. If there is none it makes
// that file, unless inUse says that something was encrypted with an earlier key.
func LoadKey(path string, inUse bool) (*Key, error) {
	if os.Getenv("TOOLWELL_KEY") != "" {
		return GivenKey()
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if inUse {
			return nil, fmt.Errorf("the key %s is missing, and what is stored cannot be read without it; restore that file or set TOOLWELL_KEY", path)
		}
		text = []byte(randomKey() + "\n")
		err = home.WriteFile(path, text)
	}
	if err != nil {
		return nil, err
	}
	return parseKey(string(text), path)
}

// GivenKey returns the key in TOOLWELL_KEY.
func GivenKey() (*Key, error) { return parseKey(os.Getenv("TOOLWELL_KEY"), "TOOLWELL_KEY") }

// NewKey returns a key that is kept nowhere.
func NewKey() (*Key, error) { return parseKey(randomKey(), "memory") }

func randomKey() string { return base64.StdEncoding.EncodeToString(random(keySize)) }

// NewToken returns a bearer token.
func NewToken() string { return "tw_" + base64.RawURLEncoding.EncodeToString(random(keySize)) }

func random(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func parseKey(text, source string) (*Key, error) {
	secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(secret) != keySize {
		return nil, fmt.Errorf("%s must hold %d bytes in base64, as `openssl rand -base64 %[2]d` prints them", source, keySize)
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{aead: aead, source: source}, err
}

// Seal encrypts a value for one place, so that it cannot be moved to another.
func (k *Key) Seal(value []byte, place string) []byte {
	return k.aead.Seal(nil, nil, value, []byte(place)) //nolint:gosec // This AEAD draws its own nonce.
}

// Open decrypts what was sealed for a place.
func (k *Key) Open(sealed []byte, place string) ([]byte, error) {
	value, err := k.aead.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return nil, fmt.Errorf("the key in %s is not the one that encrypted %s; nothing was changed, so start again with the right key", k.source, place)
	}
	return value, nil
}
