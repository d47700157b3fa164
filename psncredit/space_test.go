package psncredit

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sendpath/sendpath/internal/vectors"
)

func forSpaces(t *testing.T, test func(*testing.T, Space)) {
	for name, s := range map[string]Space{"default": 0, "16": Bits16, "24": Bits24, "31": Bits31, "32": Bits32} {
		t.Run("space="+name, func(t *testing.T) { test(t, s) })
	}
}

// half returns the number half way round s.
func half(s Space) PSN { return 1 << (cmp.Or(s, Bits24) - 1) }

func TestDeltaMatchesLinux(t *testing.T) {
	for _, row := range vectors.Read(t, "testdata/psn.csv") {
		s, a, b := Space(row.Int("bits")), PSN(row.Int64("a")), PSN(row.Int64("b"))
		d := s.Delta(a, b)
		require.Equal(t, row.Int("delta"), d, "%d bits, %d - %d", s, a, b)
		require.Equal(t, row.Int("cmp"), cmp.Compare(d, 0))
		require.Equal(t, a%(1<<s), s.Add(b, d))
	}
}

func TestArithmeticWraps(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		top := half(s)*2 - 1
		require.Equal(t, PSN(2), s.Add(top, 3))
		require.Equal(t, top, s.Add(2, -3))
		require.Equal(t, top, s.Add(math.MaxUint32, 0), "bits above the space are dropped")
		require.Equal(t, 3, s.Delta(2, top))
		require.Equal(t, -3, s.Delta(math.MaxUint32, 2))
	})
}

func TestHalfTheSpaceIsBehind(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		h := int64(half(s))
		require.Equal(t, -h, int64(s.Delta(half(s), 0)))
		require.Equal(t, -h, int64(s.Delta(0, half(s))))
		require.Equal(t, h-1, int64(s.Delta(half(s)-1, 0)))
	})
}

func TestUnwrapFindsTheNearestCount(t *testing.T) {
	forSpaces(t, func(t *testing.T, s Space) {
		h := int64(half(s))
		for _, near := range []int64{-5, 0, h, 2*h - 1, 2 * h, 1<<50 + 7} {
			for _, d := range []int64{-h, -h + 1, -1, 0, 1, h - 1} {
				require.Equal(t, near+d, s.Unwrap(near, s.Add(PSN(near+d), 0)))
			}
		}
	})
}

func TestTooWideASpacePanics(t *testing.T) {
	require.PanicsWithValue(t, "psncredit: Space is wider than 32 bits", func() { Space(33).Add(0, 1) })
}

func TestConstructorsNameWhatIsWrong(t *testing.T) {
	window := func(c Config) error { _, err := NewWindow(c); return err }
	tracker := func(s Space, size int) error { _, err := NewTracker(s, 0, size); return err }
	_, receiver := NewReceiver(64, 0)
	for want, err := range map[string]error{
		"Config.Space is 33, want 2 to 32, or 0 for 24":                      window(Config{Space: 33}),
		"Config.Space is 1, want 2 to 32, or 0 for 24":                       window(Config{Space: 1}),
		"Config.Credit is -1, want 0 to 8388607 (less than half the space)":  window(Config{Credit: -1}),
		"Config.Credit is 32768, want 0 to 32767 (less than half the space)": window(Config{Space: Bits16, Credit: 32768}),
		"Config.AckEvery is -1, want at least 0":                             window(Config{AckEvery: -1}),
		"space is 64, want 2 to 32, or 0 for 24":                             receiver,
		"space is 40, want 2 to 32, or 0 for 24":                             tracker(40, 1),
		"size is 32768, want 0 to 32767 (less than half the space)":          tracker(Bits16, 32768),
	} {
		require.EqualError(t, err, "psncredit: "+want)
	}
}

func TestEnumsPrintTheirNames(t *testing.T) {
	for want, got := range map[string]Arrival{
		"InOrder": InOrder, "NotReady": NotReady, "Duplicate": Duplicate, "Gap": Gap,
		"Ahead": Ahead, "Stored": Stored, "TooFar": TooFar, "Arrival(7)": 7,
	} {
		require.Equal(t, want, got.String())
	}
	for want, got := range map[string]Verdict{"Accepted": Accepted, "Stale": Stale, "Unsent": Unsent, "Verdict(3)": 3} {
		require.Equal(t, want, got.String())
	}
}
