package proxy

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"time"
)

// Authority is one run's certificate authority, which only that run's program trusts. Ed25519
// makes every handshake the same length, so TLS does not disturb a replay.
type Authority struct {
	key     ed25519.PrivateKey
	root    *x509.Certificate
	configs map[string]*tls.Config
}

// NewAuthority makes an authority whose certificates are valid from epoch.
func NewAuthority(random io.Reader, epoch time.Time) (*Authority, error) {
	seed := make([]byte, ed25519.SeedSize)
	if _, err := io.ReadFull(random, seed); err != nil {
		return nil, err
	}
	a := &Authority{key: ed25519.NewKeyFromSeed(seed), configs: map[string]*tls.Config{}}
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: "simrun"},
		NotBefore:             epoch.AddDate(0, 0, -1),
		NotAfter:              epoch.AddDate(10, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	der, err := x509.CreateCertificate(random, template, template, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.root, err = x509.ParseCertificate(der)
	return a, err
}

// PEM returns the root certificate.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw})
}

func (a *Authority) serverConfig(host string) (*tls.Config, error) {
	if config := a.configs[host]; config != nil {
		return config, nil
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(int64(2 + len(a.configs))),
		NotBefore:    a.root.NotBefore,
		NotAfter:     a.root.NotAfter,
		KeyUsage:     x509.KeyUsageDigitalSignature,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(nil, template, a.root, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.configs[host] = &tls.Config{
		Certificates:                []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: a.key}},
		CurvePreferences:            []tls.CurveID{tls.X25519, tls.CurveP256},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
	return a.configs[host], nil
}
