package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/ib/plan/route"
	"github.com/weft/weft/internal/ib/tools/source"
	"github.com/weft/weft/internal/ib/tools/survey"
	"github.com/weft/weft/internal/ib/topo"
)

// fabricInput is the flags that say where a fabric and its routes come from.
type fabricInput struct {
	source.Source
	nameMap, engines, roots, torus string
	lanes, lmc                     uint8

	client *api.Client // once a running manager has been read
}

func (in *fabricInput) addNameFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.nameMap, "node-name-map", "", "`file` of names by node GUID")
}

func addFabricInput(cmd *cobra.Command) *fabricInput {
	in, flags := &fabricInput{}, cmd.Flags()
	flags.StringVar(&in.Routes, "routes", "", "`file` of tables: opensm-lfts.dump, opensm.fdbs or the output of dump_fts")
	flags.StringVar(&in.PathSL, "path-sl", "", "opensm-path-sl.dump, the `file` of service levels, if those tables use lanes")
	flags.StringVar(&in.SL2VL, "sl2vl", "", "opensm-sl2vl.dump, the `file` of their lanes")
	flags.StringVarP(&in.engines, "routing_engine", "R", "", "route with these `engines`, as weft sm would")
	flags.StringVarP(&in.roots, "root_guid_file", "a", "", "`file` of root GUIDs, for ftree and updn")
	flags.StringVar(&in.torus, "torus_config", "", "`file` that describes the torus to torus-2QoS")
	flags.Uint8Var(&in.lanes, "lanes", 1, "the `number` of lanes that an engine may use, as with weft sm -Q")
	flags.Uint8VarP(&in.lmc, "lmc", "l", 0, "give 2^`N` LIDs to each adapter that the fabric gives none")
	in.addNameFlag(cmd)
	cmd.Long += "\n\n" + source.Help
	return in
}

func readWith[T any](path string, parse func(string, io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close() //nolint:errcheck // only read
	return parse(path, file)
}

// open loads a fabric as it is, with or without routes.
func (in *fabricInput) open(cmd *cobra.Command, fabric string) (n *survey.Network, err error) {
	bar := startProgress("reading " + fabric)
	defer bar.stop()
	from := in.Source
	from.Fabric, from.Watch = fabric, bar.watch
	if in.nameMap != "" {
		text, err := conf.Read(in.nameMap)
		if err != nil {
			return nil, err
		}
		if from.Names, err = names.Parse(in.nameMap, text); err != nil {
			return nil, err
		}
	}
	if in.client, err = from.Manager(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Minute)
	defer cancel()
	return from.Open(ctx)
}

// addressed is open, with a LID for every port.
func (in *fabricInput) addressed(cmd *cobra.Command, fabric string) (*survey.Network, error) {
	if in.lmc > topo.MaxLMC {
		return nil, fmt.Errorf("--lmc must be from 0 to %d", topo.MaxLMC)
	}
	n, err := in.open(cmd, fabric)
	if err != nil {
		return nil, err
	}
	return source.Addressed(n, in.lmc)
}

// load returns a fabric with its own routes or, if it has none or -R is given, with Weft's.
func (in *fabricInput) load(cmd *cobra.Command, fabric string) (*survey.Network, error) {
	if in.engines != "" && in.Routes != "" {
		return nil, errors.New("give either --routes or -R; `weft fabric route` compares the two")
	}
	in.CablingOnly = in.engines != ""
	n, err := in.addressed(cmd, fabric)
	if err != nil || n.Routed() && in.engines == "" {
		return n, err
	}
	request, err := in.request(n, in.engineList()...)
	if err != nil {
		return nil, err
	}
	bar := startProgress("routing")
	plan, err := route.Compute(request)
	if bar.stop(); err != nil {
		return nil, err
	}
	for _, warning := range plan.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "weft:", warning)
	}
	routed := n.WithPlan(n.Fabric, plan)
	if !n.Routed() && in.engines == "" && !topo.IsSpec(fabric) {
		routed.Origin += "; give --routes to judge those in force"
	}
	return routed, nil
}

func (in *fabricInput) engineList() []string {
	return strings.FieldsFunc(in.engines, func(r rune) bool { return r == ',' || r == ' ' })
}

// request returns what weft sm would ask of some engines.
func (in *fabricInput) request(n *survey.Network, engines ...string) (r route.Request, err error) {
	r = route.Request{Fabric: n.InService(), LIDs: n.LIDs, Lanes: int(in.lanes), Options: route.Options{Engines: engines}}
	if in.lanes < 1 || in.lanes > 15 {
		return r, errors.New("--lanes must be from 1 to 15")
	}
	for _, engine := range engines {
		if err := route.CheckEngine(engine); err != nil {
			return r, err
		} else if strings.EqualFold(engine, "file") {
			return r, errors.New("give a file of tables with --routes, rather than -R file")
		}
	}
	if in.roots != "" {
		r.Options.Roots, err = readWith(in.roots, route.ReadGUIDs)
	}
	if in.torus != "" && err == nil {
		r.Options.Torus, err = readWith(in.torus, route.ReadTorus)
	}
	return r, err
}
