// Package pages tries Weft's HTML pages in Chromium, as a reader would.
package pages

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/weft/weft/test/built"
)

var shots = flag.String("shots", "", "keep screenshots in this `directory`")

// One browser serves all tests.
var (
	closeBrowser = func() {}

	browser = sync.OnceValues(func() (context.Context, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
			chromedp.UserDataDir(filepath.Join(built.Scratch, "browser")), chromedp.StartTimeout(patience),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, _ := chromedp.NewContext(allocator)
		closeBrowser = func() {
			_ = chromedp.Cancel(ctx)
			stop()
		}
		return ctx, chromedp.Do(ctx)
	})
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { built.Main(m, func() { closeBrowser() }) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func weft(t *testing.T, args ...string) {
	t.Helper()
	built.Needs(t, "chromium")
	out, err := exec.Command(built.Program(t), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("weft %v: %v\n%s", args, err, out)
	}
}

// A tab shows one page. Anything on its console fails the test, such as an exception or a load that the policy refused.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, address string) tab {
	t.Helper()
	built.Needs(t, "chromium")
	if filepath.IsAbs(address) {
		address = (&url.URL{Scheme: "file", Path: address}).String()
	}
	ctx, cancel := chromedp.NewContext(must(browser()))
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1440, 860))
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && !strings.Contains(message.Text, "ERR_CONNECTION") && !strings.Contains(message.Text, "willReadFrequently") {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-heard
	})
	b.do(chromedp.Navigate(address))
	b.await(`document.body.ariaBusy === 'false'`)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// value evaluates an expression once the page has drawn what it was asked to.
func value[T any](b tab, expression string) T {
	b.Helper()
	script := `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => (` + expression + `))`
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return result
}

func (b tab) await(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience); !value[bool](b, "!!("+condition+")"); {
		if b.Failed() || time.Now().After(deadline) {
			b.Fatalf("never true: %s\nThe page reads:\n%.3000s", condition, b.text("body"))
		}
	}
}

func (b tab) text(selector string) string {
	b.Helper()
	return value[string](b, fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
}

func (b tab) texts(selector string) []string {
	b.Helper()
	return value[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector))
}

// reads waits until an element holds a text.
func (b tab) reads(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q) && document.body.ariaBusy === 'false'`, selector, text))
}

func (b tab) press(keys ...string) {
	b.Helper()
	for _, key := range keys {
		b.do(chromedp.KeyEvent(key))
	}
}

func (b tab) focus(id string) {
	b.Helper()
	b.await(fmt.Sprintf(`document.activeElement.blur() ?? document.getElementById(%q).focus() ?? true`, id))
}

// choose presses Enter on the first button or link that holds a text.
func (b tab) choose(text string) {
	b.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll('a, button')].find((e) => e.textContent.includes(%q) && (e.focus(), true))`, text))
	b.press("\r")
}

// hotPixels counts the pixels of a canvas that have the ramp's hottest colour.
func (b tab) hotPixels(id string) int {
	b.Helper()
	return value[int](b, fmt.Sprintf(`(() => {
		const canvas = document.getElementById(%q);
		const hottest = parseInt(getComputedStyle(canvas).getPropertyValue('--ramp').trim().slice(-6), 16);
		const pixels = new DataView(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		let count = 0;
		for (let i = 0; i < pixels.byteLength; i += 4) count += pixels.getUint32(i) >>> 8 === hottest;
		return count;
	})()`, id))
}

func (b tab) toFront() {
	b.Helper()
	must(chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}))
}

func (b tab) capture() []byte {
	b.Helper()
	b.await("true")
	return must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
}

func (b tab) shoot(name string) {
	b.Helper()
	if *shots == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*shots, name+".png"), b.capture(), 0o644); err != nil {
		b.Fatal(err)
	}
}
