package journal

import "interlock/store"

// Fact is a row as a deriver sees it: an event or, with an outcome, what became of one.
type Fact struct {
	Entry   *Entry
	Outcome *Outcome
}

// Derive has f keep tables of its own in step with the index. f gets every row of every
// host, once and in order, inside the write that indexes it. Call Derive before the journal is used.
func (j *Journal) Derive(f func(*store.Tx, []Fact) error) { j.derivers = append(j.derivers, f) }

func (j *Journal) derive(tx *store.Tx, rows []row) error {
	facts := make([]Fact, 0, len(rows))
	for _, r := range rows {
		if r.entry != nil {
			facts = append(facts, Fact{r.entry, r.outcome})
		}
	}
	for _, f := range j.derivers {
		if err := f(tx, facts); err != nil {
			return err
		}
	}
	return nil
}
