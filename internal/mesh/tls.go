package mesh

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// LoadTLS reads PEM files for mutual TLS. A peer is any holder of a certificate that the authority signed for both
// server and client use. Host names are not checked, because a node's address changes each time that it is scheduled.
func LoadTLS(certFile, keyFile, authorityFile string) (*tls.Config, error) {
	own, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("certificate %s with key %s: %w", certFile, keyFile, err)
	}
	pem, err := os.ReadFile(authorityFile)
	if err != nil {
		return nil, fmt.Errorf("certificate authority: %w", err)
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("certificate authority: %s holds no PEM certificate", authorityFile)
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{own},
		// Offering it even to a peer with another authority gets both sides a reason better than "no certificate".
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
		ClientAuth:           tls.RequireAndVerifyClientCert,
		ClientCAs:            authority,
		// VerifyConnection does all that this turns off, but for the host name.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: authority, Intermediates: x509.NewCertPool()}
			for _, intermediate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(intermediate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		},
	}, nil
}

func (m *Mesh) credentials() credentials.TransportCredentials {
	if m.config.TLS == nil {
		return insecure.NewCredentials()
	}
	return explained{credentials.NewTLS(m.config.TLS), &m.complaints}
}

// explained logs the handshakes that fail, which a gRPC server drops in silence.
type explained struct {
	credentials.TransportCredentials
	complaints *complaints
}

func (e explained) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := e.TransportCredentials.ServerHandshake(raw)
	if err != nil && !errors.Is(err, io.EOF) {
		host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
		e.complaints.warn("a node failed the TLS handshake", host, err)
	}
	return conn, info, err
}
