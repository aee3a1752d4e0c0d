name: Auth0 log streams
like: token
secret: {help: the stream's authorization token}
events: body
event_id: json:log_id
event_type: json:data.type | json:type
retries: "yes"
caveat: Set the stream's content format to JSON Array. In the other formats, a delivery is one event with no ID.
confirmed: "Official documentation. The field with the event type comes from third-party samples"
