package rxetrace

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
	"github.com/sendpath/sendpath/psncredit"
)

const space = psncredit.Bits24

// AETH syndromes.
const (
	ack    = 31
	rnrNak = 32 // plus a delay code
	seqNak = 96
)

// A scenario is what was recorded about one connection.
type scenario struct {
	name string
	QP   struct {
		PSN            psncredit.PSN
		Timeout, Retry int
		RNRRetry       int `json:"rnr_retry"`
		MinRNR         int `json:"min_rnr"`
	}
	Sender struct {
		Completions [][3]int `json:"send_cqe"`
		Counters    map[string]int
	}
	Receiver struct {
		Posted [][2]int `json:"post_recv"`
	}
}

func forScenarios(t *testing.T, test func(*testing.T, scenario)) {
	paths, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.Len(t, paths, 25)
	for _, path := range paths {
		s := scenario{name: strings.TrimSuffix(filepath.Base(path), ".json")}
		t.Run(s.name, func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(data, &s))
			test(t, s)
		})
	}
}

// A packet is one row of a trace.
type packet struct {
	at               time.Duration
	sent, ackReq     bool
	psn              psncredit.PSN
	opcode, syndrome int
}

// packets returns the trace of one end, "sender" or "receiver".
func (s scenario) packets(t *testing.T, end string) (packets []packet) {
	for _, row := range vectors.Read(t, "testdata/"+s.name+"."+end+".csv") {
		p := packet{
			at:     time.Duration(row.Int("time_us")) * time.Microsecond,
			sent:   row.Text("direction") == "tx",
			ackReq: row.Int("ackreq") == 1,
			psn:    psncredit.PSN(row.Int("psn")),
			opcode: row.Int("opcode"),
		}
		if row.Text("syndrome") != "" {
			p.syndrome = row.Int("syndrome")
		}
		packets = append(packets, p)
	}
	return packets
}
