package budget

import "time"

// SetStation replaces the link.
func (s *Service) SetStation(station Station) { s.config.Station = station }

// SetClock replaces the clock that periods follow.
func (s *Service) SetClock(now func() time.Time) { s.now = now }
