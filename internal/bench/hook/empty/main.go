// Command empty does nothing. It is what a hook's process is compared with.
package main

func main() {}
