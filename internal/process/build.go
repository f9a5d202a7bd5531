package process

import (
	"crypto/rand"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"
)

// headSize is how far into an executable the linker puts the build id, a hash of all that went into it.
const headSize = 32 << 10

// Build tells this build of the program from any other, and is the same for every copy of it. Ask
// early, before an upgrade can replace the file. A program that may not read itself gets a new
// answer at each start.
var Build = sync.OnceValue(func() string {
	sum := xxh3.New()
	if info, ok := debug.ReadBuildInfo(); ok {
		_, _ = sum.WriteString(info.String()) // a hash takes anything
	}
	path, _ := os.Executable() // the empty path does not open
	file, err := os.Open(path)
	if err != nil {
		return rand.Text()
	}
	defer file.Close()
	if _, err := io.CopyN(sum, file, headSize); err != nil {
		return rand.Text()
	}
	return strconv.FormatUint(sum.Sum64(), 36)
})
