// Command planted holds one of each fault that the guard must find.
package main

import "fmt"

var (
	sink    *[4]int
	numbers []int
	lookup  = map[int]int{}
	hook    = sound
)

//go:noinline
func sound(n int) int {
	switch n {
	case 0, 9:
		return leaf(1)
	case 1:
		return n << 3
	case 2:
		return leaf(7)
	case 3:
		return 17
	case 4:
		return leaf(n) * 3
	case 5:
		return 23
	case 6:
		return leaf(2) + 1
	case 7:
		return copy(numbers, numbers[:0:0])
	}
	return 0
}

//go:noinline
func leaf(n int) int { return n + 1 }

//go:noinline
func fresh(n int) *[4]int { return &[4]int{n} }

func allocates(n int) int { return fresh(n)[0] }

func storesPointer(int) int {
	sink = nil
	return 0
}

func indexes(n int) int { return numbers[n] }

func divides(n int) int { return 100 / n }

func usesMap(n int) int { return lookup[n] }

func callsClosure(n int) int { return hook(n) }

func defers(n int) int {
	defer leaf(n)
	return leaf(n)
}

func recurses(n int) int {
	if n < 2 {
		return n
	}
	return recurses(n-1) + recurses(n-2)
}

//go:noinline
func wide(n int) int {
	var space [4096]int
	space[n&4095] = n
	return space[leaf(n)&4095]
}

func deep(n int) int { return wide(n) + 1 }

func main() {
	fmt.Println(sound, allocates, storesPointer, indexes, divides, usesMap, callsClosure, defers, recurses, deep, &sink, &hook, &numbers)
}
