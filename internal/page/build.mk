.PHONY: scripts screenshot

# Checks the types of the pages' scripts. Needs npm.
scripts:
	npx --yes --package typescript@5.9.3 tsc --project internal/page

# Makes the manual's picture again. Needs Chromium.
screenshot:
	$(GO) test ./test/pages -run TestManualsPicture -picture $(CURDIR)/docs/fabric-page.png
