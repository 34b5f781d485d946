package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/ib/conf"
	"github.com/weft/weft/internal/ib/manager/api"
	"github.com/weft/weft/internal/ib/names"
	"github.com/weft/weft/internal/job/launch"
)

// A caller makes requests to a running manager for one command.
type caller func(method, path string, body any) ([]byte, error)

// smClientCommand returns a command that asks a running manager something, and
// shows the answer. Even with --json, show may fail, and so set the exit status.
func smClientCommand[T any](cmd *cobra.Command, ask func(caller, []string) ([]byte, error), show func(io.Writer, T) error) *cobra.Command {
	flags := cmd.Flags()
	address := flags.String("api", "", "the manager's socket or `URL` (default: $WEFT_SM_API, or this user's one manager)")
	tokenFile := flags.String("token-file", "", "`file` with the token, for changes over TCP")
	asJSON := flags.Bool("json", false, "print the API's answer")
	patience := flags.Duration("timeout", 10*time.Minute, "give up after this `time`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var token string
		if *tokenFile != "" {
			if token, err = api.ReadToken(*tokenFile); err != nil {
				return err
			}
		}
		if *address == "" {
			*address = os.Getenv("WEFT_SM_API")
		}
		client, err := api.NewClient(*address, token)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), *patience,
			fmt.Errorf("%v have passed; a change that it has begun still goes on", *patience))
		defer cancel()
		raw, err := ask(func(method, path string, body any) ([]byte, error) { return client.Call(ctx, method, path, body) }, args)
		if err != nil {
			return err
		}
		var answer T
		if err := json.Unmarshal(raw, &answer); err != nil {
			return fmt.Errorf("the answer is not a Weft manager's: %w", err)
		}
		var text bytes.Buffer
		verdict := show(&text, answer)
		if *asJSON {
			text.Reset()
			_ = json.Indent(&text, raw, "", "  ") // it has just been decoded
		}
		_, err = text.WriteTo(cmd.OutOrStdout())
		return errors.Join(err, verdict)
	}
	return cmd
}

func smClientCommands() []*cobra.Command {
	plain := func(method, path string) func(caller, []string) ([]byte, error) {
		return func(call caller, _ []string) ([]byte, error) { return call(method, path, nil) }
	}
	order := func(name, short, done string) *cobra.Command {
		return smClientCommand(&cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}, plain(http.MethodPost, "/v1/"+name),
			func(w io.Writer, status api.Status) error {
				fmt.Fprintln(w, done)
				showSubnet(w, status)
				return nil
			})
	}
	status := smClientCommand(&cobra.Command{
		Use: "status", Short: "Show a running manager and its subnet", Args: cobra.NoArgs,
		Long: "Show a running manager and its subnet.\n\nThe exit status is 0 if all is well, 2 if something needs attention, and 1 if no manager answers.",
	}, plain(http.MethodGet, "/v1/status"), func(w io.Writer, status api.Status) error {
		if showStatus(w, status); needsAttention(status) {
			return &launch.Failure{Status: 2}
		}
		return nil
	})
	path := smClientCommand(&cobra.Command{
		Use: "path FROM TO", Short: "Show the route between two nodes or ports", Args: cobra.ExactArgs(2),
		Long: "Show the route between two nodes or ports.\n\n" + names.Help + "\nA plain number is a LID.",
	}, func(call caller, args []string) ([]byte, error) {
		return call(http.MethodGet, "/v1/path?"+url.Values{"from": args[:1], "to": args[1:]}.Encode(), nil)
	}, showPath)
	return []*cobra.Command{
		status, path, smCountersCommand(), smPartitionsCommand(plain(http.MethodGet, "/v1/partitions")),
		order("sweep", "Read the whole fabric again, and mend what differs", "The sweep is done."),
		order("reroute", "Route the fabric afresh", "The new routes are in place."),
		order("reload", "Load the configuration again, unless it is bad", "The configuration is loaded."),
		smDrainCommand("drain", "Move all routes off a cable, or off a whole switch", "carries no routes now"),
		smDrainCommand("undrain", "Let a drained cable or switch carry routes again", "may carry routes again"),
	}
}

func smDrainCommand(name, short, done string) *cobra.Command {
	return smClientCommand(&cobra.Command{Use: name + " PORT|SWITCH", Short: short, Long: short + ".\n\n" + names.Help, Args: cobra.ExactArgs(1)},
		func(call caller, args []string) ([]byte, error) {
			return call(http.MethodPost, "/v1/"+name, api.DrainRequest{Port: args[0]})
		}, func(w io.Writer, drain api.Drain) error {
			if drain.Pending {
				done = "is noted; nothing changes until this manager is master"
			}
			_, err := fmt.Fprintln(w, describeLink(drain.Link), done)
			return err
		})
}

func smCountersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "counters [NODE|PORT]", Short: "Show the errors of all ports, or all counters of some", Args: cobra.MaximumNArgs(1),
		Long: "Show the errors of all ports, or all counters of some.\n\n" + names.Help,
	}
	fresh := cmd.Flags().Bool("read", false, "read the counters now, rather than show the last reading")
	return smClientCommand(cmd, func(call caller, args []string) ([]byte, error) {
		if *fresh {
			if _, err := call(http.MethodPost, "/v1/counters/read", nil); err != nil {
				return nil, err
			}
		}
		return call(http.MethodGet, "/v1/counters?"+url.Values{"port": args}.Encode(), nil)
	}, showCounters)
}

func smPartitionsCommand(list func(caller, []string) ([]byte, error)) *cobra.Command {
	cmd := smClientCommand(&cobra.Command{Use: "partitions", Short: "Show or change the partitions", Args: cobra.NoArgs}, list, showPartitions)
	cmd.AddCommand(smClientCommand(&cobra.Command{
		Use: "set DEFINITION", Short: "Add or replace a partition, also for later starts", Args: cobra.ExactArgs(1),
		Long:    "Add or replace a partition, also for later starts.\n\nDEFINITION is as in partitions.conf. With -, it is read from standard input.",
		Example: `  weft sm partitions set 'storage=0x10, ipoib : 0x0002c90300a1b2c3=full, ALL_CAS=limited ;'`,
	}, func(call caller, args []string) (answer []byte, err error) {
		if args[0] == "-" {
			if args[0], err = conf.Read("/dev/stdin"); err != nil {
				return nil, err
			}
		}
		return call(http.MethodPut, "/v1/partitions", api.PartitionRequest{Definition: args[0]})
	}, showPartitions), smClientCommand(&cobra.Command{
		Use: "delete NAME|PKEY", Short: "Delete a partition, also for later starts", Args: cobra.ExactArgs(1),
	}, func(call caller, args []string) ([]byte, error) {
		return call(http.MethodDelete, "/v1/partitions/"+strings.ReplaceAll(url.PathEscape(args[0]), ".", "%2E"), nil)
	}, showPartitions))
	return cmd
}
