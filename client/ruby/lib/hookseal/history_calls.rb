# frozen_string_literal: true

module Hookseal
  # One method for each RPC of HistoryService. Each does one page of work.
  # The fields of a filter, such as since: and types:, are keywords beside the request's own.
  module HistoryCalls
    FILTER = %i[since until types state event_ids contains].freeze
    private_constant :FILTER

    # Returns one event's request, and the attempts on each copy of it.
    def get_history_entry(endpoint, event_id) = @caller.call(:get_history_entry, { endpoint:, event_id: })

    # Returns one page of history. #search reads every page.
    def search_history(endpoint = nil, **fields) = @caller.call(:search_history, filtered(endpoint, fields))

    # Returns what has arrived since the last call. #tail repeats it.
    def tail_history(endpoint = nil, **fields) = @caller.call(:tail_history, { endpoint:, **fields })

    # Replays the next page of a run. #replay finishes the run.
    def replay_events(endpoint, **fields) = @caller.call(:replay_events, filtered(endpoint, fields))

    # Erases one page of events. #erase erases them all.
    def erase_events(endpoint, **fields) = @caller.call(:erase_events, filtered(endpoint, fields))

    # Returns one page of rejected deliveries. #rejections reads every page.
    def list_rejections(endpoint = nil, **fields) = @caller.call(:list_rejections, { endpoint:, **fields })

    # Verifies one page of rejected deliveries again. #recheck verifies them all.
    def recheck_rejections(endpoint, **fields) = @caller.call(:recheck_rejections, { endpoint:, **fields })

    private

    def filtered(endpoint, fields)
      filter = fields.slice(*FILTER)
      # An empty list would choose every event, which is not what a caller who found no IDs means.
      if filter[:event_ids] && Array(filter[:event_ids]).empty?
        raise Misconfigured, "event_ids is empty: give at least one ID, or leave it out"
      end

      { endpoint:, filter:, **fields.except(*FILTER) }
    end
  end
end
