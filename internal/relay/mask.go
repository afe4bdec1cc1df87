package relay

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/vault"
	"interlock/internal/wire"
)

// Failures and log messages often quote the request or the configuration that
// failed, so the secrets that Interlock holds are masked in them. A successful
// result stays exact, since an agent that wrote a masked file back would destroy it,
// but for the secrets of Environment and the credentials that connected servers get.
// Those leave a marker that the gate lets no call carry back.

// withhold masks those secrets in a result of any kind.
func withhold(result wire.Object, secrets *vault.Vault) wire.Object {
	if result == nil || !secrets.Withholds() {
		return result
	}
	return mask(result, secrets.RedactWithheld)
}

// structural are the members of a tool's definition that a client cannot do without.
var structural = []string{"name", "type", "required", "$ref", "$schema"}

// withholdInDefinition spares the names in a tool's definition. With a password such as
// "postgres" masked there, a model's API would refuse the whole list of tools.
func withholdInDefinition(value jsontext.Value, secrets *vault.Vault) jsontext.Value {
	masked := wire.MapText(value, secrets.RedactWithheld)
	if value.Kind() != '{' && value.Kind() != '[' || bytes.Equal(masked, value) {
		return masked
	}
	if elements, err := wire.ParseArray(value); err == nil {
		for i := range elements {
			elements[i] = withholdInDefinition(elements[i], secrets)
		}
		return wire.Array(elements)
	}
	members, err := wire.ParseObject(value)
	if err != nil {
		return masked
	}
	for i, member := range members {
		if member.Value.Kind() == '{' || !slices.Contains(structural, member.Name) { // a parameter may be called "name"
			members[i].Value = withholdInDefinition(member.Value, secrets)
		}
	}
	return members.Encode()
}

// maskFailure returns a tool's result, masked if it reports a failure.
func (r *Relay) maskFailure(result wire.Object) wire.Object {
	if !result.Bool("isError") {
		return result
	}
	return mask(result, r.Vault.RedactKnown)
}

func mask(object wire.Object, redact func(string) string) wire.Object {
	masked := make(wire.Object, len(object))
	for i, member := range object {
		masked[i] = wire.Member{Name: member.Name, Value: wire.MapText(member.Value, redact)}
	}
	return masked
}

// discreet is a client whose log messages, progress and questions are masked.
type discreet struct {
	wire.Peer
	secrets *vault.Vault
}

func (d discreet) Ask(ctx context.Context, questions []wire.Question) (wire.Object, error) {
	masked := slices.Clone(questions)
	for i := range masked {
		masked[i].Params = withhold(masked[i].Params, d.secrets)
	}
	return d.Peer.Ask(ctx, masked)
}

func (d discreet) Notify(method string, params wire.Object) {
	d.Peer.Notify(method, mask(params, d.secrets.RedactKnown))
}
