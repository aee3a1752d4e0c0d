# Payments, billing and commerce.

stripe:
  name: Stripe
  secret:
    help: the endpoint's signing secret (whsec_…)
    prefix: whsec_
    refuse: {sk_: a secret API key, rk_: a restricted API key, pk_: a publishable API key, we_: the endpoint's ID}
  signature: {from: "header:Stripe-Signature", prefix: v1=, separator: ","}
  timestamp: {from: "field:t"}
  signed: "{timestamp}.{body}"
  event_id: json:id
  retries: 3d
  confirmed: "SDK run: npm stripe 23.4.0"

adyen:
  name: Adyen
  secret: {help: the webhook's HMAC key, encoding: hex}
  events: json:notificationItems
  signature: {from: "json:NotificationRequestItem.additionalData.hmacSignature", encoding: base64}
  signed: "[{json:NotificationRequestItem.pspReference}]:\
    [{json:NotificationRequestItem.originalReference}]:\
    [{json:NotificationRequestItem.merchantAccountCode}]:\
    [{json:NotificationRequestItem.merchantReference}]:\
    [{json:NotificationRequestItem.amount.value}]:\
    [{json:NotificationRequestItem.amount.currency}]:\
    [{json:NotificationRequestItem.eventCode}]:\
    [{json:NotificationRequestItem.success}]"
  unsigned_body: true
  code: adyen
  # Adyen calls a repeated eventCode and pspReference a duplicate, but says that
  # the later copy wins, so a change of outcome must get through.
  event_id: "{json:NotificationRequestItem.eventCode}:\
    {json:NotificationRequestItem.pspReference}:\
    {json:NotificationRequestItem.success}\
    [:{json:NotificationRequestItem.merchantAccountCode}]"
  retries: 30d
  variants:
    - signature: {from: "header:HmacSignature"}
      signed: "{body}"
      code: adyen-header
      events: none
      event_id: none
  caveat: >-
    Standard webhooks sign eight fields of each item; reason, eventDate and additionalData are not among them.
    Those with an HmacSignature header sign the whole body, and have no ID.
  confirmed: "SDK run: npm @adyen/api-library 32.3.0"

airwallex:
  name: Airwallex
  signature: {from: "header:x-signature"}
  timestamp: {from: "header:x-timestamp", format: unix_ms, tolerance: 3d}
  signed: "{timestamp}{body}"
  event_id: json:id
  retries: "yes"
  caveat: The window is wide because a retry is not known to get a new timestamp.
  confirmed: Official documentation and its WooCommerce plugin's source

apple-app-store:
  name: App Store Server Notifications V2
  algorithm: ecdsa-p256-sha256
  signature: {from: "json:signedPayload"}
  jwt: {}
  timestamp: {from: "claim:signedDate", format: unix_ms, tolerance: 7d}
  unsigned_body: true
  nonce: claim:notificationUUID
  code: apple-app-store
  event_id: claim:notificationUUID
  retries: 157h
  options:
    bundle_id:
      required: true
      help: your app's bundle ID, since Apple signs for every developer
      recipient: claim:data.bundleId | claim:summary.bundleId | claim:appData.bundleId | claim:externalPurchaseToken.bundleId
    app_apple_id: {help: "your app's Apple ID, checked in production"}
    environment: {help: "Production (the default), Sandbox, or both with a comma between"}
    trusted_root_pem: {help: "a root certificate to trust in place of Apple Root CA - G3, for tests"}
  caveat: The whole event is signed, as the token in signedPayload; anything beside that is not. Revocation of certificates is not checked.
  confirmed: "SDK run: npm @apple/app-store-server-library 3.1.0"

cashfree:
  name: Cashfree Payments
  secret: {help: the payment gateway's client secret}
  signature: {from: "header:x-webhook-signature", encoding: base64}
  timestamp: {from: "header:x-webhook-timestamp", format: unix_ms, tolerance: 24h}
  signed: "{timestamp}{body}"
  retries: "yes"
  wants_200: true
  caveat: For payment gateway webhooks. The window is wide because a retry is not known to get a new timestamp.
  confirmed: "SDK run: npm cashfree-pg 6.0.6"

checkout-com:
  name: Checkout.com
  secret: {help: the webhook's signature key}
  signature: {from: "header:Cko-Signature"}
  signed: "{body}"
  event_id: json:id
  retries: 30h
  confirmed: Official documentation

coinbase-commerce:
  name: Coinbase Commerce
  secret: {help: the webhook's shared secret}
  signature: {from: "header:X-CC-Webhook-Signature"}
  signed: "{body}"
  event_id: json:event.id
  caveat: Coinbase's newer payment APIs (X-Hook0-Signature) use another scheme.
  confirmed: "SDK run: npm coinbase-commerce-node 1.0.4"

dodo-payments:
  name: Dodo Payments
  like: standard-webhooks
  variants: []
  secret: {help: the webhook's signing secret (whsec_…)}
  retries: 28h
  confirmed: "SDK run: npm dodopayments 2.52.0"

easypost:
  name: EasyPost
  signature: {from: "header:X-Hmac-Signature", prefix: hmac-sha256-hex=}
  signed: "{body}"
  event_id: json:id
  retries: "yes"
  caveat: EasyPost normalises the secret to Unicode NFKD, so choose one in ASCII.
  confirmed: "SDK run: npm @easypost/api 8.9.0"

gocardless:
  name: GoCardless
  signature: {from: "header:Webhook-Signature"}
  signed: "{body}"
  events: json:events
  event_id: json:id
  confirmed: "SDK run: npm gocardless-nodejs 10.1.2"

komoju:
  name: KOMOJU
  signature: {from: "header:X-Komoju-Signature"}
  signed: "{body}"
  event_id: json:id
  confirmed: "SDK run: komoju-woocommerce"

lemonsqueezy:
  name: Lemon Squeezy
  signature: {from: "header:X-Signature"}
  signed: "{body}"
  confirmed: "SDK run: lmsqueezy/laravel"

lithic:
  name: Lithic
  like: standard-webhooks
  variants: []
  secret: {help: the event subscription's secret (whsec_…)}
  confirmed: "SDK run: npm lithic 0.145.0"

mercadopago:
  name: Mercado Pago
  signature: {from: "header:x-signature", prefix: v1=, separator: ",", single: true}
  timestamp: {from: "field:ts", format: unix_or_ms, tolerance: 7d}
  signed: "[id:{query:data.id};][request-id:{header:x-request-id};]ts:{timestamp};"
  unsigned_body: true
  nonce: header:x-request-id
  caveat: Trust only data.id in the URL, and read that resource from the API.
  confirmed: "SDK run: npm mercadopago 3.6.1"

modern-treasury:
  name: Modern Treasury
  secret: {help: the webhook key}
  signature: {from: "header:X-Signature"}
  signed: "{body}"
  event_id: header:X-Webhook-ID
  retries: "yes"
  confirmed: "SDK run: npm modern-treasury 3.3.0"

mollie:
  name: Mollie
  signature: {from: "header:X-Mollie-Signature", prefix: sha256=, accept: [""]}
  signed: "{body}"
  event_id: json:id
  caveat: Classic webhooks are not signed, and so are rejected.
  confirmed: "SDK run: mollie-api-php"

orb:
  name: Orb
  signature: {from: "header:X-Orb-Signature", prefix: v1=, separator: " "}
  timestamp: {from: "header:X-Orb-Timestamp", format: iso8601}
  signed: "v1:{timestamp}:{body}"
  event_id: json:id
  retries: "yes"
  confirmed: "SDK run: npm orb-billing 6.11.0"

paddle:
  name: Paddle Billing
  secret: {help: the notification destination's secret key}
  signature: {from: "header:Paddle-Signature", prefix: h1=, separator: ;}
  timestamp: {from: "field:ts"}
  signed: "{timestamp}:{body}"
  event_id: json:event_id
  retries: 3d
  confirmed: "SDK run: paddle-php-sdk and npm @paddle/paddle-node-sdk 3.10.0"

paypal:
  name: PayPal
  algorithm: rsa-v1_5-sha256
  signature: {from: "header:PAYPAL-TRANSMISSION-SIG", encoding: base64}
  timestamp: {from: "header:PAYPAL-TRANSMISSION-TIME", format: rfc3339, tolerance: 4d}
  signed: "{header:PAYPAL-TRANSMISSION-ID}|{timestamp}|{option:webhook_id}|{body_crc32}"
  unsigned_body: true
  nonce: header:PAYPAL-TRANSMISSION-ID
  code: paypal
  event_id: json:id
  retries: 3d
  options:
    webhook_id: {required: true, help: the webhook's ID in the developer dashboard}
    environment: {help: live (the default) or sandbox}
    trusted_root_pem: {help: "a root certificate to trust in place of the system's, for tests"}
  caveat: Only a CRC-32 of the body is signed, and another body can be made to fit it. Read the resource from the API before moving money.
  confirmed: "SDK run: npm paypal-rest-sdk 1.6.9; certificate rules from the Java SDK's source"

paystack:
  name: Paystack
  algorithm: hmac-sha512
  secret: {help: the account's secret API key, refuse: {pk_: a public API key}}
  signature: {from: "header:x-paystack-signature"}
  signed: "{body}"
  retries: 3d
  caveat: The secret is the API key, which can also move money.
  confirmed: Official sample code

plaid:
  name: Plaid
  algorithm: ecdsa-p256-sha256
  secret: {help: "your API secret, with the client_id option; or else a verification key as a JWK"}
  signature: {from: "header:Plaid-Verification"}
  jwt: {body_hash: request_body_sha256}
  timestamp: {from: "claim:iat"}
  code: plaid-key
  retries: 24h
  options:
    client_id: {help: "your client ID, to download verification keys with"}
    environment: {help: production (the default) or sandbox}
  variants:
    - code: plaid-login
  wants_200: true
  caveat: Nothing signed names the recipient, so check that the item in the body is yours.
  confirmed: Official documentation

polar:
  name: Polar
  like: standard-webhooks
  # Polar's older secrets are used as text.
  secret: {help: the endpoint's secret, encoding: text | base64}
  variants: []
  confirmed: "SDK run: npm @polar-sh/sdk 1.0.1"

razorpay:
  name: Razorpay
  signature: {from: "header:X-Razorpay-Signature"}
  signed: "{body}"
  event_id: header:X-Razorpay-Event-Id
  retries: 24h
  caveat: Retries keep the secret that they were first signed with, so keep the old one for a day.
  confirmed: "SDK run: npm razorpay 2.9.8"

shopify:
  name: Shopify
  secret: {help: the app's client secret, refuse: {shpat_: an access token}}
  signature: {from: "header:X-Shopify-Hmac-Sha256 | header:Shopify-Hmac-Sha256", encoding: base64}
  signed: "{body}"
  event_id: header:X-Shopify-Webhook-Id | header:Shopify-Webhook-Id
  retries: 4h
  caveat: The topic and shop headers are not signed, and one secret serves every shop of an app.
  confirmed: "SDK run: npm @shopify/shopify-api 15.0.0"

square:
  name: Square
  secret: {help: the subscription's signature key}
  signature: {from: "header:x-square-hmacsha256-signature", encoding: base64, copies: "header:x-square-signature"}
  signed: "{url}{body}"
  event_id: json:event_id
  retries: 24h
  confirmed: "SDK run: npm square 46.0.0"

wise:
  name: Wise
  algorithm: rsa-v1_5-sha256
  secret: {help: Wise's public key for production or for the sandbox}
  signature: {from: "header:X-Signature-SHA256", encoding: base64, copies: "header:X-Signature"}
  timestamp: {from: "json:sent_at", format: rfc3339, tolerance: 16d}
  signed: "{body}"
  retries: 14d
  options:
    subscription_id: {help: "your subscriptions' IDs, with commas between", recipient: "json:subscription_id"}
  caveat: One key signs for every customer. An endpoint, Receive and Enqueue need subscription_id. Verify with an inline key and without it accepts any customer's deliveries.
  confirmed: Official sample code, run

woocommerce:
  name: WooCommerce
  signature: {from: "header:X-WC-Webhook-Signature", encoding: base64}
  signed: "{body}"
  retries: never
  caveat: The ping sent on set-up is not signed. The delivery ID is not used, as events in the same second share it.
  confirmed: The sender's source

xero:
  name: Xero
  secret: {help: the webhooks key}
  signature: {from: "header:x-xero-signature", encoding: base64}
  signed: "{body}"
  wants_200: true
  confirmed: Official API description and sample code
