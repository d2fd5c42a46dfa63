import { createPrivateKey, X509Certificate } from 'node:crypto';
import { Socket } from 'node:net';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import type { GrantSource } from '../requests/credential.ts';
import type { Section } from '../settings.ts';
import type { ApnsSettings } from './settings.ts';

/** Apple refuses a token after an hour, and a new one within 20 minutes. This has it renewed at 44. */
const JWT_LIFE_MS = 55 * 60_000;

export function loadSigningKey(
  { keyFile = '', keyId, teamId = '', passphrase }: ApnsSettings,
  section: Section,
): GrantSource {
  const pem = section.read('keyFile', keyFile);
  const advice = 'not an APNs signing key; give the .p8 file from Apple, unchanged';
  const key = section.check('keyFile', advice, () => createPrivateKey({ key: pem, passphrase }));
  if (key.asymmetricKeyDetails?.namedCurve !== 'prime256v1') throw section.fault('keyFile', advice);
  return async () => {
    const { SignJWT } = await import('jose/jwt/sign');
    const jwt = new SignJWT().setProtectedHeader({ alg: 'ES256', kid: keyId }).setIssuer(teamId).setIssuedAt();
    return { headers: { authorization: `bearer ${await jwt.sign(key)}` }, lifeMs: JWT_LIFE_MS };
  };
}

export function loadCertificate(settings: ApnsSettings, section: Section): SecureContext | undefined {
  const { certFile, keyFile, pfxFile, passphrase } = settings;
  if (pfxFile) {
    if (certFile) throw section.fault('pfxFile', 'give certFile or pfxFile, not both');
    const pfx = section.read('pfxFile', pfxFile);
    const advice =
      'cannot open it; check passphrase. Convert an old Keychain export with ' +
      '`openssl pkcs12 -legacy -nodes -in FILE -out apns.pem` and give that as certFile';
    return section.check('pfxFile', advice, () => createSecureContext({ pfx, passphrase }));
  }
  if (!certFile) return undefined;
  const cert = section.read('certFile', certFile);
  const pem = keyFile ? section.read('keyFile', keyFile) : cert;
  const keyKey = keyFile ? 'keyFile' : 'certFile';
  const noKey = 'no private key that can be read; put the PEM key in certFile or keyFile, and check passphrase';
  const key = section.check(keyKey, noKey, () => createPrivateKey({ key: pem, passphrase: passphrase ?? '' }));
  const notPem = 'not a PEM certificate; convert a .cer with `openssl x509 -inform der`, or give a .p12 as pfxFile';
  if (!section.check('certFile', notPem, () => new X509Certificate(cert)).checkPrivateKey(key)) {
    throw section.fault(keyKey, 'the private key does not belong to the certificate; export the two together');
  }
  return section.check('certFile', notPem, () => createSecureContext({ cert, key: pem, passphrase }));
}

/** Only a socket can read the certificate out of a PKCS #12 file. This one is never connected. */
export function certificateOf(secureContext: SecureContext): X509Certificate {
  const socket = new TLSSocket(new Socket(), { secureContext });
  const { raw } = socket.getCertificate() as { raw: Buffer };
  socket.destroy();
  return new X509Certificate(raw);
}
