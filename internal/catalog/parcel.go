package catalog

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// parcel is what a host gets of a transfer. It comes from the approved copy, never from the disk, and holds no secret.
type parcel struct {
	Transfer Transfer           `json:"transfer"`
	Revision int64              `json:"revision"` // of the settings that approve it
	Approval approval           `json:"approval"`
	Files    []capability.File  `json:"files,omitempty"` // a skill's, or the programs that a server must find there
	Server   *capability.Server `json:"server,omitzero"`
	Project  string             `json:"project,omitzero"`
	NoPrefix bool               `json:"no_prefix,omitzero"`
	Limits   []toolLimit        `json:"limits,omitempty"`
}

func (p parcel) singleFile() bool { return len(p.Files) == 1 && p.Files[0].Path == "." }

// pack returns the parcel of an identity whose approval stands.
func (c *Catalog) pack(ctx context.Context, x *index, ref Ref) (parcel, error) {
	e := x.present(ref)
	if e == nil {
		e = &entry{Ref: ref}
		x.judge(e)
	}
	switch {
	case !e.pinned || e.state == StateDenied || e.state == StateRejected:
		return parcel{}, fault.New(fault.Conflict, "%s is not approved, and only what is approved can be sent.", e.label())
	case e.before == nil:
		return parcel{}, fault.New(fault.Conflict, "There is no approved copy of %s. Approving it in the Catalog makes one.", e.Name)
	}
	approved, err := c.approvedCopy(ctx, e.before)
	if err != nil {
		return parcel{}, err
	}
	packed := parcel{Revision: x.view.Revision, Approval: e.before.covering(nil), Files: approved.Files, Server: approved.Server}
	switch {
	case packed.Server == nil:
		return packed, nil
	case len(e.places) == 0: // nothing says any more which project and which tools it was limited to
		return parcel{}, fault.New(fault.Conflict, "No host has %s any more.", e.label())
	case holdsSecret(*packed.Server):
		return parcel{}, fault.New(fault.Conflict, "%s has a secret in its configuration, and no secret travels with a transfer. "+
			"Move it to Environment, grant it to that host, and approve the configuration that names it.", e.Name)
	}
	if own := x.on(e, x.host); len(own.places) > 0 { // no digest covers these, so no other host's word is taken while there is a choice
		e = own
	}
	from := cmp.Or(e.connected(), e.places[0])
	packed.Project, packed.NoPrefix, packed.Limits = from.Project, from.NoPrefix, from.Limits
	return packed, cmp.Or(checkName(e.Name), checkServer(*packed.Server), checkTables(*packed.Server))
}

// checkSecretless refuses a bundle that holds one of the station's secrets, or what has the shape of a credential.
func (c *Catalog) checkSecretless(ctx context.Context, p parcel) error {
	for _, file := range p.Files {
		if _, err := c.fileToSend(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) fileToSend(ctx context.Context, file capability.File) ([]byte, error) {
	data, err := c.keptFile(ctx, file)
	text, where := string(data), ""
	if capability.IsText(data) {
		if line := capability.CredentialLine(text); line > 0 {
			where = " in line " + strconv.Itoa(line)
		}
	}
	if where != "" || c.vault.RedactKnown(text) != text {
		return nil, fault.New(fault.Conflict, "The file %s holds a secret%s, and no secret travels with a transfer. "+
			"Put a placeholder such as ${NAME} in its place, and approve the new version.", file.Path, where)
	}
	return data, err
}

// pending returns the parcel of a transfer that the host may still have.
func (c *Catalog) pending(ctx context.Context, host, id string) (parcel, error) {
	x, err := c.everywhere(ctx, "")
	if err != nil {
		return parcel{}, err
	}
	t := x.transfers[id]
	if t == nil || t.Host != host || !t.Pending() {
		return parcel{}, fault.New(fault.NotFound, "That transfer is no longer pending.")
	}
	packed, err := c.pack(ctx, x, t.Ref)
	packed.Transfer, packed.Approval = *t, *packed.Approval.on(host)
	return packed, err
}

// handOver gives a host its parcel, provided that the approval still stands.
func (c *Catalog) handOver(ctx context.Context, host, id string) (parcel, error) {
	packed, refusal := c.pending(ctx, host, id)
	err := c.change(ctx, func(d *draft) error {
		switch t := d.transfers[id]; {
		case t == nil || t.Host != host || !t.Pending():
			return fault.New(fault.NotFound, "That transfer is no longer pending.")
		case fault.Is(refusal, fault.Conflict):
			c.endTransfer(ctx, d, t, Cancelled, refusal.Error())
		case refusal == nil && t.Progress == Saved:
			packed.Transfer.Progress, packed.Transfer.Sent = Sent, time.Now()
			d.putTransfer(ctx, new(packed.Transfer))
		}
		return nil
	})
	return packed, cmp.Or(err, refusal)
}

// pieceForHost gives a host the bytes of a bundle that is on its way there, and of no other.
func (c *Catalog) pieceForHost(ctx context.Context, host string, at span) (piece, error) {
	packed, err := c.pending(ctx, host, at.Transfer)
	if err != nil {
		return piece{}, err
	}
	if packed.Server != nil {
		packed.Files = nil
	}
	return c.cutter.cut(packed.Files, at, func(file capability.File) ([]byte, error) { return c.fileToSend(ctx, file) })
}
