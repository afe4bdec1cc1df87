package account

import "time"

// SetClock replaces the service's clock.
func (s *Service) SetClock(now func() time.Time) { s.now = now }
