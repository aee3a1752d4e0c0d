name: Pipedrive
like: basic-auth
event_id: none
event_type: "{json:meta.action}.{json:meta.entity | json:meta.object}"
retries: "yes"
caveat: In version 1 of the webhooks, meta.id names the object, so it is no event ID.
confirmed: "Official documentation and the SDK's source"
