package routine

// Wake wakes whoever waits on a channel with room for one, now or next. It never waits itself.
func Wake(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}
