package live

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Secret returns a random server.Config.Secret.
func Secret() (secret [32]byte) {
	rand.Read(secret[:])
	return secret
}

// Nonce returns a random client.Config.Nonce.
func Nonce() uint64 {
	secret := Secret()
	return binary.LittleEndian.Uint64(secret[:])
}

// NewSession invents a session's name. Such names sort by time, and are safe in a file's name.
func NewSession() string {
	secret := Secret()
	return time.Now().Format("20060102-150405-") + hex.EncodeToString(secret[:2])
}
