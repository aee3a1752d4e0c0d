# Documents, content, forms and customer records.

airtable:
  name: Airtable
  secret: {help: the webhook's macSecretBase64, encoding: base64}
  signature: {from: "header:X-Airtable-Content-MAC", prefix: hmac-sha256=}
  signed: "{body}"
  confirmed: "Third-party library: pyairtable"

asana:
  name: Asana
  secret: {help: the X-Hook-Secret that Asana returns when the webhook is created}
  signature: {from: "header:X-Hook-Signature"}
  signed: "{body}"
  events: json:events
  retries: 24h
  handshake: asana
  caveat: The secret exists only after the handshake, so start the endpoint with a long random one and then replace it.
  confirmed: Official documentation and sample code

box:
  name: Box
  secret: {help: "the primary key, and the secondary one as a second secret"}
  signature:
    from: header:BOX-SIGNATURE-PRIMARY | header:BOX-SIGNATURE-SECONDARY
    header_per_key: true
    encoding: base64
    with: {BOX-SIGNATURE-VERSION: "1", BOX-SIGNATURE-ALGORITHM: HmacSHA256}
  timestamp: {from: "header:BOX-DELIVERY-TIMESTAMP", format: rfc3339, tolerance: 10m}
  signed: "{body}{timestamp}"
  event_id: json:id
  retries: 2h
  confirmed: "SDK run: npm box-node-sdk 10.12.0"

cal-com:
  name: Cal.com
  signature: {from: "header:X-Cal-Signature-256"}
  signed: "{body}"
  caveat: A booking's uid is shared by all its events, so it is no event ID.
  confirmed: The sender's source

calendly:
  name: Calendly
  secret: {help: the subscription's signing key}
  signature: {from: "header:Calendly-Webhook-Signature", prefix: v1=, separator: ",", single: true}
  timestamp: {from: "field:t", tolerance: 3d}
  signed: "{timestamp}.{body}"
  confirmed: Third-party documentation

contentful:
  name: Contentful
  secret: {help: the space's signing secret}
  signature: {from: "header:x-contentful-signature"}
  timestamp: {from: "header:x-contentful-timestamp", format: unix_ms}
  code: contentful
  event_id: header:X-Contentful-Idempotency-Key
  caveat: The ID counts as signed in a delivery that lists it in x-contentful-signed-headers.
  confirmed: "SDK run: npm @contentful/node-apps-toolkit 3.16.1"

docusign:
  name: Docusign Connect
  secret: {help: a Connect HMAC key}
  signature: {from: "header:X-DocuSign-Signature-*", encoding: base64}
  signed: "{body}"
  confirmed: Official documentation and sample code

dropbox:
  name: Dropbox
  secret: {help: the app secret}
  signature: {from: "header:X-Dropbox-Signature"}
  signed: "{body}"
  handshake: dropbox
  caveat: Different changes give identical bodies, so never set event_id to body.
  confirmed: Official sample code

hubspot:
  name: HubSpot
  secret: {help: the app's client secret}
  signature: {from: "header:X-HubSpot-Signature-v3", encoding: base64, copies: "header:X-HubSpot-Signature"}
  timestamp: {from: "header:X-HubSpot-Request-Timestamp", format: unix_ms}
  signed: "{method}{url}{body}{timestamp}"
  code: hubspot
  events: body
  # HubSpot does not promise that eventId is unique.
  event_id: "{json:portalId}:{json:subscriptionId}:{json:eventId}:{json:occurredAt}\
    [:{json:objectId}][:{json:propertyName}][:{json:fromObjectId}][:{json:toObjectId}][:{json:associationType}]"
  retries: "yes"
  confirmed: "SDK run: npm @hubspot/api-client 14.0.1"

notion:
  name: Notion
  secret: {help: the subscription's verification token}
  signature: {from: "header:X-Notion-Signature", prefix: sha256=}
  signed: "{body}"
  event_id: json:id
  confirmed: "SDK run: npm @notionhq/client 5.26.0"

sanity:
  name: Sanity
  signature: {from: "header:sanity-webhook-signature", prefix: v1=, separator: ",", single: true, encoding: base64url}
  timestamp: {from: "field:t", format: unix_ms, tolerance: 3d}
  signed: "{timestamp}.{body}"
  event_id: header:Idempotency-Key
  retries: 30m
  confirmed: "SDK run: npm @sanity/webhook 4.0.4; the event ID from official documentation"

typeform:
  name: Typeform
  signature: {from: "header:Typeform-Signature", prefix: sha256=, encoding: base64}
  signed: "{body}"
  event_id: json:event_id
  confirmed: Official documentation

webflow:
  name: Webflow
  secret: {help: "the webhook's secret key, or the OAuth app's client secret"}
  signature: {from: "header:x-webflow-signature"}
  timestamp: {from: "header:x-webflow-timestamp", format: unix_ms, tolerance: 35m}
  signed: "{timestamp}:{body}"
  retries: 30m
  confirmed: "SDK run: npm webflow-api 3.3.4"

zendesk:
  name: Zendesk
  secret: {help: the webhook's signing secret}
  signature: {from: "header:X-Zendesk-Webhook-Signature", encoding: base64}
  timestamp: {from: "header:X-Zendesk-Webhook-Signature-Timestamp", format: rfc3339, tolerance: 3d}
  signed: "{timestamp}{body}"
  caveat: X-Zendesk-Webhook-Invocation-Id is not known to name one event; the event_id option can choose it.
  confirmed: Official documentation
