// Package s3 keeps objects in a bucket of Amazon S3, or of any server that speaks its protocol.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/worldmesh/worldmesh/internal/objects"
)

const (
	// A call may take callLimit, and as long again as its bytes do at slowestRate, in bytes a second.
	callLimit   = 20 * time.Second
	slowestRate = 256 << 10
	// listLimit bounds a whole listing, which takes a call for each thousand objects.
	listLimit = 10 * time.Minute
)

type bucket struct {
	client       minio.Core
	name, prefix string
}

// Open checks a URL such as s3://bucket/prefix?endpoint=http://host:9000&region=eu-west-1. It asks the server nothing.
// Its errors never repeat the URL, in which somebody may have put a secret.
func Open(u *url.URL) (objects.Store, error) {
	if u.User != nil {
		return nil, errors.New("an S3 URL takes no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if err := s3utils.CheckValidBucketName(u.Host); err != nil {
		return nil, fmt.Errorf("an S3 URL is s3://BUCKET/PREFIX, and a server's address goes in ?endpoint=: %w", err)
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("the parameters of the S3 URL cannot be read")
	}
	for name, values := range query {
		if name != "endpoint" && name != "region" && (name != "instance_role" || values[0] != "true") {
			return nil, fmt.Errorf("an S3 URL takes endpoint=URL, region=NAME and instance_role=true, not %.40q", name)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"),
		os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be http://HOST:PORT or https://HOST, with nothing more")
	}
	keys, err := findCredentials(query.Has("instance_role"))
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", MaxRetries: 3,
		Region: cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint: %w", err)
	}
	prefix := strings.TrimPrefix(strings.Trim(u.Path, "/")+"/", "/")
	return &bucket{*client, u.Host, prefix}, nil
}

// findCredentials looks where Amazon's own tools do. Unlike them it asks the machine's metadata service only when it is
// told to, so that a forgotten variable is an error at once, and not a wait.
func findCredentials(instanceRole bool) (*credentials.Credentials, error) {
	given := credentials.NewChainCredentials(
		[]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if value, err := given.GetWithContext(nil); err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "" {
		return given, nil
	}
	role := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	if role == "" && (!instanceRole || strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true")) {
		return nil, errors.New("there are no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or write ~/.aws/credentials, or on an EC2 machine add ?instance_role=true")
	}
	return credentials.New(&credentials.IAM{Client: &http.Client{Timeout: callLimit}}), nil
}

func limit(ctx context.Context, size int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, callLimit+time.Duration(size/slowestRate)*time.Second)
}

func (b *bucket) Put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := limit(ctx, int64(len(data)))
	defer cancel()
	// An archive has checksums of its own, and hashing each byte again would cost more than compressing it.
	_, err := b.client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(data), int64(len(data)), "", "",
		minio.PutObjectOptions{DisableContentSha256: true})
	return b.explain(err)
}

func (b *bucket) Get(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	ctx, cancel := limit(ctx, length)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+length-1); err != nil {
		return nil, err
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return nil, nil
	} else if err != nil {
		return nil, b.explain(err)
	}
	defer body.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(max(info.Size, 0), length)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(body, length))
	return data.Bytes(), err
}

func (b *bucket) List(ctx context.Context, folder string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	options := minio.ListObjectsOptions{Prefix: b.prefix + folder + "/", Recursive: true}
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		if !strings.HasSuffix(object.Key, "/") { // Some servers list folders too.
			names = append(names, strings.TrimPrefix(object.Key, b.prefix))
		}
	}
	return names, ctx.Err()
}

func (b *bucket) Delete(ctx context.Context, name string) error {
	ctx, cancel := limit(ctx, 0)
	defer cancel()
	return b.explain(b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{}))
}

func (b *bucket) String() string { return "s3://" + b.name + "/" + strings.TrimSuffix(b.prefix, "/") }

// explain gives the code of a refusal and not its text, in which a server may repeat the request's credentials.
func (b *bucket) explain(err error) error {
	switch refusal := minio.ToErrorResponse(err); {
	case refusal.Code == minio.NoSuchKey:
		return objects.ErrMissing
	case refusal.Code == minio.NoSuchBucket:
		return fmt.Errorf("the server has no bucket %q: make it first", b.name)
	case refusal.StatusCode == http.StatusInsufficientStorage || strings.Contains(refusal.Code, "QuotaExceeded"):
		return fmt.Errorf("%w in the bucket (%.60s)", objects.ErrFull, refusal.Code)
	case refusal.StatusCode == http.StatusForbidden:
		return fmt.Errorf("the server refused the credentials, or what they may do in the bucket (%.60s)", refusal.Code)
	case refusal.StatusCode != 0:
		return fmt.Errorf("the server answered %d (%.60s)", refusal.StatusCode, refusal.Code)
	}
	return err
}
