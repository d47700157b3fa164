package main

import (
	"errors"
	"fmt"
	"image/color"
	"slices"

	"golang.org/x/exp/stats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	blue = color.RGBA{R: 0x00, G: 0x7d, B: 0x9c, A: 0xff}
	pale = color.RGBA{R: 0xa6, G: 0xd5, B: 0xe3, A: 0xff}
	grey = color.Gray{Y: 0x50}
)

// margin keeps labels off the edge. SVG would drop ordinary spaces.
const margin = "\u00a0\u00a0\u00a0\u00a0"

// drawChart draws each line's ratio as a bar from 1x on a logarithmic axis,
// with a mark at its target. The file's extension chooses the format.
func drawChart(file string, lines []line, procs int) error {
	if len(lines) == 0 {
		return errors.New("nothing to chart: no selected row has a target")
	}
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	p := plot.New()
	p.Title.Text = fmt.Sprintf("How many times better sendpath does than each peer (GOMAXPROCS=%d)", procs)
	p.Title.Padding = 8
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = nil, color.Gray{Y: 0xe0}
	p.Add(grid)

	var names []string
	var targets plotter.XYs
	var figures plotter.XYLabels
	for _, l := range slices.Backward(lines) {
		y, ratio := float64(len(names)), stats.Median(l.ratios())
		bar, err := plotter.NewLine(plotter.XYs{{X: 1, Y: y}, {X: ratio, Y: y}})
		if err != nil {
			return err
		}
		bar.Width, bar.Color = 10, pale
		p.Add(bar)
		if len(names) == 0 {
			p.Legend.Add("median ratio", bar)
		}
		names = append(names, margin+l.row.name+" vs "+l.peer.name)
		targets = append(targets, plotter.XY{X: l.peer.target, Y: y})
		figures.XYs = append(figures.XYs, plotter.XY{X: max(1, ratio, l.peer.target), Y: y})
		label := figure(ratio) + "x"
		if l.missed() {
			label += ", short of " + figure(l.peer.target) + "x"
		}
		figures.Labels = append(figures.Labels, label)
	}

	marks, err := plotter.NewScatter(targets)
	if err != nil {
		return err
	}
	marks.GlyphStyle = draw.GlyphStyle{Color: grey, Radius: 2.5, Shape: draw.CircleGlyph{}}
	labels, err := plotter.NewLabels(figures)
	if err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 6, Y: -3}
	for i := range labels.TextStyle {
		labels.TextStyle[i].Color = blue
	}
	p.Add(marks, labels)
	p.Legend.Add("target", marks)
	p.Legend.Top, p.Legend.XOffs, p.Legend.Padding = true, -10, 4

	p.NominalY(names...)
	p.Y.Min, p.Y.Max = -1, float64(len(names))
	p.X.Min, p.X.Max = p.X.Min/1.2, p.X.Max*3
	p.X.Scale = plot.LogScale{}
	var ticks plot.ConstantTicks
	for _, x := range []float64{0.3, 1, 3, 10, 30, 100, 300, 1000, 3000} {
		ticks = append(ticks, plot.Tick{Value: x, Label: figure(x) + "x"})
	}
	p.X.Tick.Marker = ticks
	return p.Save(11*vg.Inch, vg.Length(70+16*len(names)), file)
}
