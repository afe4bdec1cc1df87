package account

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

const maxName = 64

// User is a person who can sign in.
type User struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
}

// NewUser is what it takes to create a user.
type NewUser struct {
	Name     string `json:"name"`
	Role     Role   `json:"role"`
	Password string `json:"password"`
}

func actorOf(user db.User) Actor { return Actor{ID: user.ID, Name: user.Name, Role: Role(user.Role)} }

func canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// checkName admits only ASCII, so that no name in the journal can pass for another.
func checkName(name string) error {
	const first, rest = "abcdefghijklmnopqrstuvwxyz0123456789", "._@-"
	if name == "" || len(name) > maxName || strings.Trim(name, first+rest) != "" || !strings.Contains(first, name[:1]) {
		return fault.Field("name", "Use a name of 1 to %d letters (a to z), digits and . _ @ -, starting with a letter or a digit.", maxName)
	}
	if name == canonical(System.Name) {
		return fault.Field("name", "Events use this name for what Interlock does by itself. Choose another.")
	}
	return nil
}

func checkRole(role Role) error {
	if !slices.Contains(Roles, role) {
		return fault.Field("role", "The role must be %s, %s or %s.", Admin, Manager, Reviewer)
	}
	return nil
}

// newRow checks a new user and hashes the password, which is too slow to do within a write.
func (s *Service) newRow(user NewUser) (db.AddUserParams, error) {
	row := db.AddUserParams{Name: canonical(user.Name), Role: string(user.Role), Created: s.now().Unix()}
	err := errors.Join(checkName(row.Name), checkRole(user.Role))
	if err == nil {
		row.Password, err = s.hash(user.Password)
	}
	return row, err
}

// Users lists the users by name.
func (s *Service) Users(ctx context.Context, actor Actor) ([]User, error) {
	if err := actor.Need(Administer); err != nil {
		return nil, err
	}
	rows, err := s.store.Read.Users(ctx)
	users := make([]User, len(rows))
	for i, row := range rows {
		users[i] = User{row.Name, Role(row.Role), time.Unix(row.Created, 0)}
	}
	return users, err
}

// AddUser creates a user.
func (s *Service) AddUser(ctx context.Context, actor Actor, user NewUser) error {
	if err := actor.Need(Administer); err != nil {
		return err
	}
	row, err := s.newRow(user)
	if err != nil {
		return err
	}
	return s.write(ctx, actor, journal.KindChange, func(tx *store.Tx) (string, error) {
		_, err := tx.AddUser(ctx, row)
		if store.IsDuplicate(err) {
			return "", fault.Field("name", "There is already a user called %s.", row.Name)
		}
		return fmt.Sprintf("Added %s as %s", row.Name, user.Role.Title()), err
	})
}

// SetRole changes a user's role. It holds for their open sessions and tokens too.
func (s *Service) SetRole(ctx context.Context, actor Actor, name string, role Role) error {
	if err := errors.Join(actor.Need(Administer), checkRole(role)); err != nil {
		return err
	}
	return s.changeUser(ctx, actor, name, func(tx *store.Tx, user db.User) (string, error) {
		return fmt.Sprintf("Made %s %s", user.Name, role.Title()), tx.SetUserRole(ctx, db.SetUserRoleParams{ID: user.ID, Role: string(role)})
	})
}

// RemoveUser deletes a user with their sessions and tokens. Their events stay.
func (s *Service) RemoveUser(ctx context.Context, actor Actor, name string) error {
	if err := actor.Need(Administer); err != nil {
		return err
	}
	return s.changeUser(ctx, actor, name, func(tx *store.Tx, user db.User) (string, error) {
		return "Removed " + user.Name, tx.RemoveUser(ctx, user.ID)
	})
}

// changeUser applies a change to the named user, unless it would leave the station without an admin.
func (s *Service) changeUser(ctx context.Context, actor Actor, name string, change func(*store.Tx, db.User) (string, error)) error {
	return s.write(ctx, actor, journal.KindChange, func(tx *store.Tx) (string, error) {
		user, err := tx.UserByName(ctx, canonical(name))
		if errors.Is(err, sql.ErrNoRows) {
			return "", fault.New(fault.NotFound, "There is no user called %q.", name)
		} else if err != nil {
			return "", err
		}
		event, err := change(tx, user)
		if err != nil {
			return "", err
		}
		admins, err := tx.CountUsersInRole(ctx, string(Admin))
		if err == nil && admins == 0 {
			err = fault.New(fault.Conflict, "%s is the only admin. Make another user an admin first.", user.Name)
		}
		return event, err
	})
}
