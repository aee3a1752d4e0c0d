package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log"
	"maps"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/hookseal/hookseal/client"
	pb "github.com/hookseal/hookseal/gen/hookseal/v1"
)

// fillers is how many callers fill a store.
const fillers = 1000

// Endpoints besides the usual one.
const (
	outbound = "outbound"
	debits   = "debits"
)

// A hookseal describes a server. Rows that describe the same one share it.
type hookseal struct {
	// What it holds before any row: claims, and inbox events.
	claims, completed, waiting int
	// inboxes is how many inboxes under billing/ share those events. With 0 they are all in billing.
	inboxes int
	// endpoints is how many more its config has, and tenants is how many are made at run time.
	endpoints, tenants int
	// tenantEvents gives each of those tenants one event.
	tenantEvents bool
	// http opens its HTTP ports.
	onRedis, onPostgres, tls, http bool
}

var (
	usual      = hookseal{claims: 500_000}
	onRedis    = hookseal{claims: 100_000, onRedis: true}
	onPostgres = hookseal{claims: 100_000, onPostgres: true}
)

// A server is a running Hookseal, with default settings.
type server struct {
	*process
	httpPorts
	// These are paths. Only ownHookseal sets data.
	config, certificate, data string
}

// httpPorts are addresses, which are empty for ports that are not open.
type httpPorts struct{ ingress, jsonAPI, admin string }

// object is part of a config file, which is written as JSON since that is also YAML.
type object = map[string]any

func (l *lab) endpoint(provider, secret string) object {
	return object{"provider": provider, "secrets": []object{{"file": l.file([]byte(secret))}}}
}

func (l *lab) serveHookseal(config object, flags ...string) *server {
	address, file := freeAddress(), l.file(must(json.MarshalIndent(config, "", " ")))
	return &server{config: file, process: l.serve(address, append([]string{l.hookseal, "serve", "--listen", address, "--config", file}, flags...)...)}
}

// ownHookseal starts an empty server for one row.
func (l *lab) ownHookseal(config object, flags ...string) *server {
	data := l.rowFolder()
	s := l.serveHookseal(config, append(flags, "--data", data)...)
	s.data = data
	s.stopAfterRow()
	return s
}

// ownIngress is ownHookseal with an ingress port. It takes more settings for the whole server and for the usual endpoint.
func (l *lab) ownIngress(forServer, forEndpoint object, flags ...string) *server {
	billing, address := l.endpoint("stripe", secret), freeAddress()
	billing["ingress"] = true
	billing["backlog"] = object{"bytes": "64GiB"} // Large bodies could reach the default cap.
	maps.Copy(billing, forEndpoint)
	config := object{"endpoints": object{endpoint: billing}}
	maps.Copy(config, forServer)
	s := l.ownHookseal(config, append(flags, "--ingress-listen", address)...)
	s.ingress = address
	s.awaitPort(address)
	return s
}

func (h hookseal) start(l *lab) *server {
	return share(l, h, func() *server {
		signer := l.endpoint("stripe", secret)
		signer["sign"] = true
		endpoints := object{endpoint: l.endpoint("stripe", secret), outbound: signer, debits: l.endpoint("gocardless", secret)}
		for _, name := range h.moreEndpoints(l) {
			endpoints[name] = l.endpoint("stripe", secret)
		}
		flags, certificate := []string{"--data", l.newFolder()}, ""
		if h.onRedis {
			flags = []string{"--redis", "redis://" + usualRedis.start(l).address}
		}
		if h.onPostgres {
			flags = []string{"--postgres", l.postgres().url()}
		}
		if h.tls {
			certificate = l.file(selfSigned())
			flags = append(flags, "--tls-cert", certificate, "--tls-key", certificate)
		}
		var ports httpPorts
		if h.http {
			ports = httpPorts{freeAddress(), freeAddress(), freeAddress()}
			flags = append(flags, "--ingress-listen", ports.ingress, "--http-listen", ports.jsonAPI, "--admin-listen", ports.admin)
		}
		if h.tenants > 0 {
			flags = append(flags, "--key-file", l.keyFile())
		}
		s := l.serveHookseal(object{"endpoints": endpoints}, flags...)
		s.certificate, s.httpPorts = certificate, ports
		h.fill(l, s.dial())
		return s
	})
}

func (h hookseal) moreEndpoints(l *lab) []string {
	names := make([]string, l.scaled(h.endpoints))
	for i := range names {
		names[i] = fmt.Sprint("customer-", i)
	}
	return names
}

func (h hookseal) fill(l *lab, c *client.Client) {
	announceFill("Hookseal", l.scaled(h.claims+h.completed+h.waiting))
	claimed(c.ClaimEvent(l.ctx, claimOf(firstClaim)))
	each(l.scaled(h.claims), fillers, func(int) { claimed(c.ClaimEvent(l.ctx, claimOf(newID()))) })
	h.putTenants(l, c)
	h.enqueueAndComplete(l, c, l.scaled(h.completed))
	h.enqueueNew(l, c, l.scaled(h.waiting))
}

// announceFill explains a long silence.
func announceFill(what string, n int) {
	if n >= 1_000_000 {
		log.Printf("(filling %s with %s events)", what, threeDigits(float64(n)))
	}
}

func (h hookseal) running(l *lab) *process { return h.start(l).process }

func (h hookseal) recall(l *lab) {
	expect("the status", must(h.start(l).dial().ClaimEvent(l.ctx, claimOf(firstClaim))).GetStatus(), pb.ClaimStatus_CLAIM_STATUS_DUPLICATE)
}

func (s *server) dial() *client.Client {
	c := must(client.New(s.address, client.WithTimeout(waitLimit), client.WithTLSCA(s.certificate)))
	s.lab.closeAfterRow(c.Close)
	return c
}

// stub is the generated client, as someone without ours would use it.
func (s *server) stub() pb.WebhookServiceClient {
	conn := must(grpc.NewClient(s.address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	s.lab.closeAfterRow(conn.Close)
	return pb.NewWebhookServiceClient(conn)
}

// selfSigned returns a certificate for loopback and its key, as PEM.
func selfSigned() []byte {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now(), NotAfter: time.Now().Add(24 * time.Hour)}
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...)
}
