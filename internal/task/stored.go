package task

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

// stored is a message with what only its row has.
type stored struct {
	Message
	seq    int64
	sealed []byte
}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(value, jsontext.AllowInvalidUTF8(true))
}

func decode[T any](body []byte) (value T, err error) {
	if err = json.Unmarshal(body, &value); err != nil {
		err = fmt.Errorf("reading a stored %T: %w", value, err)
	}
	return value, err
}

func noTask(id string) error {
	return fault.New(fault.NotFound, "There is no Task %.64q. `interlock task list` shows those that there are.", id)
}

func readTask(ctx context.Context, q *db.Queries, id string) (Task, error) {
	body, err := q.TaskByID(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		return Task{}, noTask(id)
	} else if err != nil {
		return Task{}, err
	}
	return decode[Task](body)
}

func putTask(ctx context.Context, tx *store.Tx, t *Task) error {
	body, err := encode(t)
	if err != nil {
		return err
	}
	tx.Signal(Topic)
	return tx.PutTask(ctx, db.PutTaskParams{
		ID: t.ID, Project: t.Project, Origin: string(t.Origin), Title: strings.ToLower(t.Title), Updated: t.Updated.UnixMicro(), Body: body,
	})
}

func readMessage(ctx context.Context, q *db.Queries, id string) (stored, error) {
	row, err := q.MessageByID(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		return stored{}, fault.New(fault.NotFound, "There is no message %.64q.", id)
	} else if err != nil {
		return stored{}, err
	}
	return messageOf(row)
}

func messageOf(row db.Message) (stored, error) {
	m, err := decode[Message](row.Body)
	return stored{m, row.Seq, row.Sealed}, err
}

func messagesOf(rows []db.Message, err error) ([]stored, error) {
	messages := make([]stored, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		messages[i], err = messageOf(rows[i])
	}
	return messages, err
}

// addMessage puts the message at the end of its conversation, also if it was a draft.
func addMessage(ctx context.Context, tx *store.Tx, m stored) error {
	body, err := encode(m.Message)
	if err != nil {
		return err
	}
	return tx.AddMessage(ctx, db.AddMessageParams{ID: m.ID, Task: m.Task, Status: string(m.Status), Body: body, Sealed: m.sealed})
}

func updateMessage(ctx context.Context, tx *store.Tx, m stored) error {
	if m.Status != Queued && m.Status != Sent {
		m.sealed = nil
	}
	body, err := encode(m.Message)
	if err != nil {
		return err
	}
	return tx.UpdateMessage(ctx, db.UpdateMessageParams{ID: m.ID, Status: string(m.Status), Body: body, Sealed: m.sealed})
}
