package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/tools/report"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/tools/survey/check"
)

func fabricReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report FABRIC -o FILE", Short: "Draw a fabric, its load and its faults on one HTML page", Args: operands(1, 1),
		Long: "Draw a fabric, its load and the findings of check on one HTML page, which needs no network.",
		Example: `  weft fabric report <(ibnetdiscover) --routes <(dump_fts -n) -o fabric.html
  weft fabric report sm --pattern shift -o fabric.html`,
	}
	in := addFabricInput(cmd)
	checkOptions, traffic, present := addCheckFlags(cmd, in), addTrafficFlags(cmd), addJSONFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "the page's `file`, or - for standard output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *output == "" {
			return errors.New("name the page's file with -o")
		}
		options, err := checkOptions()
		if err != nil {
			return err
		}
		n, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		bar := startProgress("drawing")
		verdict := check.Run(n, options)
		err = writeFabricPage(cmd.Context(), *output, n, verdict, traffic, in.client)
		if bar.stop(); err != nil || *output == "-" {
			return err
		}
		return present(verdict, func(s sheet) {
			s.title(verdict.Fabric)
			s.row("page", "%s, with %s and %s", *output,
				survey.Count(verdict.Count(check.Error), "error"), survey.Count(verdict.Count(check.Warning), "warning"))
		})
	}
	return cmd
}

func writeFabricPage(ctx context.Context, path string, n *survey.Network, verdict *check.Report, traffic *trafficFlags, manager *api.Client) error {
	layers := []report.Layer{report.LoadLayer(n, verdict.Load, "all-to-all", verdict.Balance.Bound)}
	if name := traffic.pattern; name != "all-to-all" || traffic.matrix != "" || traffic.hostfile != "" {
		load, err := traffic.load(n)
		if err != nil {
			return err
		}
		if traffic.matrix != "" {
			name = traffic.matrix
		}
		layers[0] = report.LoadLayer(n, load, name, 0)
	}
	counters, err := countersOf(ctx, manager)
	if err != nil {
		return err
	} else if counters != nil {
		layer, alarms := counters.Overlay(n.Fabric)
		layers, verdict.Findings = append(layers, layer), append(verdict.Findings, alarms...)
	}
	drawing := report.Draw(n)
	packed, err := drawing.Pack(layers, verdict.Findings, "")
	if err != nil {
		return err
	}
	return writeFile(path, func(w io.Writer) error { return drawing.Write(w, packed) })
}

// countersOf returns nil if there is no manager, or it has read no counters.
func countersOf(ctx context.Context, manager *api.Client) (counters *api.Counters, err error) {
	if manager == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	answer, err := manager.Call(ctx, http.MethodGet, "/v1/counters", nil)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusServiceUnavailable {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(answer, &counters)
	return counters, err
}
