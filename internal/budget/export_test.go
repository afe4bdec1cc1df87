package budget

import "time"

// SetClock replaces the clock that periods follow.
func (s *Service) SetClock(now func() time.Time) { s.now = now }
