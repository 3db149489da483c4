# The tests that go through every export get the list of them from the headers.

SWEEPS := $(call builds_of,every_export call_sequences)

$(TARGET)/tests-c/interface.inc: tests/interface/list $(HEADERS)
	@mkdir -p $(@D)
	@CC='$(CC)' $< --names | sed 's/.*/"&",/' > $@

$(SWEEPS): $(TARGET)/tests-c/interface.inc $(wildcard tests/c/exports/*.h)
$(SWEEPS): private STRICT += -I$(TARGET)/tests-c
