FROM python:3.12-slim

COPY . /tmp/vuelta
RUN pip install --no-cache-dir "/tmp/vuelta[dataframes,postgres]" \
    && rm -r /tmp/vuelta \
    && useradd --create-home --uid 1000 vuelta \
    && install -d -o vuelta /home/vuelta/kernels

USER vuelta
WORKDIR /home/vuelta
ENV NUMBA_CACHE_DIR=/home/vuelta/kernels
ENTRYPOINT ["vuelta"]
CMD ["worker"]
