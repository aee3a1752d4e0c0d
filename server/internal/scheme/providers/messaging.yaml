# Chat, telephony and e-mail.

slack:
  name: Slack
  secret:
    help: the app's signing secret
    refuse: {xoxb-: a bot token, xoxp-: a user token, xapp-: an app-level token}
  signature: {from: "header:X-Slack-Signature", prefix: v0=}
  timestamp: {from: "header:X-Slack-Request-Timestamp"}
  signed: "v0:{timestamp}:{body}"
  event_id: json:event_id
  retries: "yes"
  handshake: slack
  caveat: Only the Events API has IDs and retries; slash commands and interactions have neither.
  confirmed: "SDK run: python-slack-sdk and npm @slack/bolt 5.2.0"

chatwork:
  name: Chatwork
  secret: {help: the webhook's token, encoding: base64}
  signature: {from: "header:x-chatworkwebhooksignature | query:chatwork_webhook_signature", encoding: base64}
  signed: "{body}"
  confirmed: Official and third-party documentation

customer-io:
  name: Customer.io
  secret: {help: the reporting webhook's signing key}
  signature: {from: "header:X-CIO-Signature"}
  timestamp: {from: "header:X-CIO-Timestamp", tolerance: 8d}
  signed: "v0:{timestamp}:{body}"
  event_id: json:event_id
  retries: 7d
  confirmed: "SDK run: npm customerio-node 5.2.0; the event ID from third-party documentation"

discord:
  name: Discord
  algorithm: ed25519
  secret: {help: the application's public key}
  signature: {from: "header:X-Signature-Ed25519"}
  timestamp: {from: "header:X-Signature-Timestamp", tolerance: 15m}
  signed: "{timestamp}{body}"
  event_id: json:id
  retries: 10m
  handshake: discord
  caveat: Interactions have an ID and are not retried. Webhook events are retried, and have no ID.
  confirmed: "SDK run: npm discord-interactions 4.4.0"

intercom:
  name: Intercom
  algorithm: hmac-sha1
  secret: {help: the app's client secret}
  signature: {from: "header:X-Hub-Signature", prefix: sha1=}
  signed: "{body}"
  event_id: json:id
  confirmed: Official documentation

kick:
  name: Kick
  algorithm: rsa-v1_5-sha256
  secret: {help: Kick's public key}
  signature: {from: "header:Kick-Event-Signature", encoding: base64}
  timestamp: {from: "header:Kick-Event-Message-Timestamp", format: rfc3339, tolerance: 2d}
  signed: "{id}.{timestamp}.{body}"
  event_id: header:Kick-Event-Message-Id
  retries: "yes"
  options:
    broadcaster_id: {help: "your broadcasters' user IDs, with commas between", recipient: "json:broadcaster.user_id"}
  caveat: One key signs for every app. An endpoint, Receive and Enqueue need broadcaster_id. Verify with an inline key and without it accepts any app's deliveries. The event's type is not signed.
  confirmed: Official documentation

line:
  name: LINE
  secret: {help: the channel secret}
  signature: {from: "header:x-line-signature", encoding: base64}
  signed: "{body}"
  events: json:events
  event_id: json:webhookEventId
  retries: never
  caveat: LINE retries only if redelivery is turned on for the channel.
  confirmed: "SDK run: npm @line/bot-sdk 11.3.0"

mailgun:
  name: Mailgun
  secret: {help: the webhook signing key}
  signature: {from: "json:signature.signature | json:signature.parent-signature"}
  timestamp: {from: "json:signature.timestamp", tolerance: 9h}
  signed: "{timestamp}{json:signature.token}"
  unsigned_body: true
  nonce: json:signature.token
  # The ID alone is unique only within a day.
  event_id: "{json:event-data.id}:{json:event-data.timestamp}"
  retries: 8h
  variants:
    - signature: {from: "form:signature"}
      timestamp: {from: "form:timestamp"}
      signed: "{timestamp}{form:token}"
      unsigned_body: true
      nonce: form:token
      event_id: none
  wants_200: true
  caveat: The forms that routes post are accepted too. They have no ID, and a multipart one needs its Content-Type header.
  confirmed: "SDK run: mailgun-go; forms from official documentation"

meta:
  name: Meta (Facebook, Instagram, WhatsApp)
  secret: {help: the app secret}
  signature: {from: "header:X-Hub-Signature-256", prefix: sha256=, copies: "header:X-Hub-Signature | query:hub.verify_token"}
  signed: "{body}"
  retries: 36h
  handshake: meta
  options:
    verify_token: {help: "the token that you give Meta when you subscribe, to answer its test with"}
  wants_200: true
  confirmed: "SDK's signer run: npm whatsapp 0.0.5-Alpha"

resend:
  name: Resend
  like: svix
  secret: {refuse: {re_: an API key}}
  confirmed: "SDK run: npm resend 6.45.0"

sendgrid:
  name: SendGrid
  algorithm: ecdsa-p256-sha256
  secret: {help: the event webhook's verification key, refuse: {SG.: an API key}}
  signature: {from: "header:X-Twilio-Email-Event-Webhook-Signature", encoding: base64}
  timestamp: {from: "header:X-Twilio-Email-Event-Webhook-Timestamp", tolerance: 25h}
  signed: "{timestamp}{body}"
  events: body
  event_id: json:sg_event_id
  retries: 24h
  confirmed: "SDK run: npm @sendgrid/eventwebhook 8.0.0"

telegram:
  name: Telegram
  algorithm: token
  secret: {help: the secret_token that you gave to setWebhook, pattern: "[A-Za-z0-9_-]{1,256}"}
  signature: {from: "header:X-Telegram-Bot-Api-Secret-Token"}
  unsigned_body: true
  event_id: json:update_id
  retries: 24h
  caveat: IDs are unique within a bot, so give each bot its own endpoint.
  confirmed: The sender's source

telnyx:
  name: Telnyx
  algorithm: ed25519
  secret: {help: the account's public key}
  signature: {from: "header:Telnyx-Signature-Ed25519", encoding: base64}
  timestamp: {from: "header:Telnyx-Timestamp"}
  signed: "{timestamp}|{body}"
  event_id: json:data.id
  retries: "yes"
  confirmed: "SDK run: npm telnyx 7.24.0"

twilio:
  name: Twilio
  algorithm: hmac-sha1
  secret: {help: "the account's auth token, or a shared key's secret"}
  signature: {from: "header:X-Twilio-Signature", encoding: base64}
  code: twilio
  event_id: header:I-Twilio-Idempotency-Token
  variants:
    - algorithm: hmac-sha256
  caveat: A form's names and values are signed with nothing between them, so text can move from one to the next.
  confirmed: "SDK run: npm twilio 6.3.1; the event ID from the source of Twilio Agent Connect"

twitch:
  name: Twitch EventSub
  secret: {help: the subscription's secret}
  signature: {from: "header:Twitch-Eventsub-Message-Signature", prefix: sha256=}
  timestamp: {from: "header:Twitch-Eventsub-Message-Timestamp", format: rfc3339, tolerance: 10m}
  signed: "{id}{timestamp}{body}"
  event_id: header:Twitch-Eventsub-Message-Id
  handshake: twitch
  caveat: The headers that name the type of message and subscription are not signed, so go by the body.
  confirmed: "Official CLI's signer run: twitch-cli"

vonage:
  name: Vonage
  secret: {help: "the account's signature secret, which is not its API secret"}
  signature: {from: "header:Authorization", prefix: "Bearer "}
  jwt: {claims: {iss: Vonage}, body_hash: payload_hash}
  timestamp: {from: "claim:iat", tolerance: 25h}
  retries: 24h
  caveat: Only webhooks sent by POST are supported.
  confirmed: "SDK run: npm @vonage/jwt 1.14.0; the body's hash from official documentation"

zoom:
  name: Zoom
  secret: {help: the app's secret token}
  signature: {from: "header:x-zm-signature", prefix: v0=}
  timestamp: {from: "header:x-zm-request-timestamp", format: unix_or_ms, tolerance: 3h}
  signed: "v0:{timestamp}:{body}"
  retries: "yes"
  handshake: zoom
  confirmed: "SDK run: npm @zoom/rivet 0.4.0"
