package proc

import "sync"

// barrier is the whole process's, since it is about the process's OS user.
var barrier struct {
	sync.Mutex
	why     error
	running map[*Tree]struct{}
}

// Forbid ends every running tree, and makes Start fail with why. A nil why lifts that.
func Forbid(why error) {
	barrier.Lock()
	barrier.why = why
	var ending sync.WaitGroup
	if why != nil {
		for tree := range barrier.running {
			ending.Go(func() { tree.Stop(0) })
		}
	}
	barrier.Unlock()
	ending.Wait()
}

func forbidden() error {
	barrier.Lock()
	defer barrier.Unlock()
	return barrier.why
}

// track keeps the tree for Forbid to end, unless that was called while it started.
func track(tree *Tree) error {
	barrier.Lock()
	defer barrier.Unlock()
	if barrier.running == nil {
		barrier.running = map[*Tree]struct{}{}
	}
	barrier.running[tree] = struct{}{}
	go func() {
		<-tree.done
		barrier.Lock()
		defer barrier.Unlock()
		delete(barrier.running, tree)
	}()
	return barrier.why
}
